// Package datadir knows the layout of a server's data folder, which clients read to find the local server.
package datadir

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Dir is a data folder.
type Dir string

// Default is $CAIRN_DATA_DIR, else cairn under the user's data folder.
func Default() string {
	if dir := os.Getenv("CAIRN_DATA_DIR"); dir != "" {
		return dir
	}
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, "cairn")
	}
	home, _ := os.UserHomeDir() // with no home, the folder is relative
	return filepath.Join(home, ".local", "share", "cairn")
}

// Postgres is the embedded Postgres's folder.
func (d Dir) Postgres() string { return filepath.Join(string(d), "postgres") }

// NATS is the embedded NATS's folder.
func (d Dir) NATS() string { return filepath.Join(string(d), "nats") }

// LockFile is held by the server that uses the folder.
func (d Dir) LockFile() string { return filepath.Join(string(d), "cairn.lock") }

// LogFile takes the output of a server that runs in the background.
func (d Dir) LogFile() string { return filepath.Join(string(d), "cairn.log") }

// AdminTokenFile holds the administrator's token.
func (d Dir) AdminTokenFile() string { return filepath.Join(string(d), "admin.token") }

// AdminToken reads AdminTokenFile.
func (d Dir) AdminToken() (string, error) {
	data, err := os.ReadFile(d.AdminTokenFile())
	return strings.TrimSpace(string(data)), err
}

// Running describes a server that has started and has not begun to stop. One that was killed leaves it behind.
type Running struct {
	PID     int    `json:"pid"`
	URL     string `json:"url"`
	NATSURL string `json:"nats_url"`
	// CertFile is set if the server has TLS.
	CertFile string `json:"cert_file,omitempty"`
}

func (d Dir) runningFile() string { return filepath.Join(string(d), "server.json") }

// Running reads the description of the folder's server.
func (d Dir) Running() (running Running, err error) {
	data, err := os.ReadFile(d.runningFile())
	if err == nil {
		err = json.Unmarshal(data, &running)
	}
	return running, err
}

// SetRunning writes the description of the folder's server.
func (d Dir) SetRunning(running Running) error {
	data, err := json.Marshal(running)
	if err != nil {
		return err
	}
	return WritePrivate(d.runningFile(), data)
}

// ClearRunning removes the description.
func (d Dir) ClearRunning() { _ = os.Remove(d.runningFile()) }

// WritePrivate replaces a file in one step with one that only its user can read, and ends it with a newline.
func WritePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(append(data, '\n'))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
