package modelfile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	stallTimeout = 2 * time.Minute
	lockPoll     = 100 * time.Millisecond
)

// Options say where a model comes from and goes.
type Options struct {
	// Dir is the model's folder. It is created if need be.
	Dir string
	// Replace allows a damaged file to be downloaded again. Leave it unset for
	// a folder that a person chose.
	Replace bool
	// Endpoint defaults to https://huggingface.co.
	Endpoint string
	// Progress, unless nil, gets a line for each tenth of a large download.
	Progress io.Writer
}

// Fetch makes sure that the folder holds the model, and downloads what it
// lacks. A file appears only when it is whole and verified. Processes that
// fetch at once take turns, and an interrupted download resumes.
func (m Model) Fetch(ctx context.Context, options Options) error {
	for _, file := range m.Files {
		// The check comes before the lock, so that a read-only folder serves.
		needed, err := file.needed(options)
		if needed {
			err = m.fetchFile(ctx, file, options)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f File) needed(options Options) (bool, error) {
	err := f.check(options.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, ErrDamaged) && options.Replace:
		return true, nil
	case errors.Is(err, ErrDamaged):
		return false, fmt.Errorf("%w; remove it and run `cairn fetch`", err)
	}
	return false, err
}

func (m Model) fetchFile(ctx context.Context, file File, options Options) error {
	held, err := lock(ctx, options.Dir)
	if err != nil {
		return fmt.Errorf("prepare the model's folder: %w", err)
	}
	defer held.Close()
	if needed, err := file.needed(options); !needed {
		return err
	}
	path := filepath.Join(options.Dir, file.Name)
	partial, err := os.OpenFile(path+".partial", os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("prepare the model's folder: %w", err)
	}
	defer partial.Close()
	endpoint := strings.TrimRight(cmp.Or(options.Endpoint, "https://huggingface.co"), "/")
	url := strings.Join([]string{endpoint, m.Repository, "resolve", m.Revision, file.Name}, "/")
	if err := file.download(ctx, url, partial, options.Progress); err != nil {
		return fmt.Errorf("download %s of %s: %w", file.Name, m.Repository, err)
	}
	if err := file.verify(partial); err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// lock creates dir and holds it against other processes until the result is closed.
func lock(ctx context.Context, dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, ".lock"), os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			select {
			case <-time.After(lockPoll):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return nil, errors.Join(err, file.Close())
	}
}

// download adds to partial what it lacks.
func (f File) download(ctx context.Context, url string, partial *os.File, progress io.Writer) error {
	have, err := partial.Seek(0, io.SeekEnd)
	if err != nil || have >= f.Size {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("no data for %s", stallTimeout)) })
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Close = true // there is no later request to keep the connection for
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusPartialContent:
	case http.StatusOK:
		have = 0
	default:
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	counter := &meter{file: f, done: have, stall: stall, out: progress}
	_, err = io.Copy(io.MultiWriter(io.NewOffsetWriter(partial, have), counter), io.LimitReader(response.Body, f.Size-have))
	return err
}

func (f File) verify(partial *os.File) error {
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(partial, 0, f.Size+1)); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != f.SHA256 {
		return fmt.Errorf("the download of %s %w: its SHA-256 is %s, not %s", f.Name, ErrDamaged, got, f.SHA256)
	}
	return nil
}

// meter reports a download's progress, and keeps it from timing out.
type meter struct {
	file  File
	done  int64
	stall *time.Timer
	out   io.Writer
}

func (m *meter) Write(data []byte) (int, error) {
	m.stall.Reset(stallTimeout)
	before := m.done
	m.done += int64(len(data))
	newTenth := before == 0 || 10*m.done/m.file.Size > 10*before/m.file.Size
	if m.out != nil && m.file.Size >= 1<<20 && newTenth {
		fmt.Fprintf(m.out, "Downloading %s: %d%% of %.0f MB\n", m.file.Name, 100*m.done/m.file.Size, float64(m.file.Size)/(1<<20))
	}
	return len(data), nil
}
