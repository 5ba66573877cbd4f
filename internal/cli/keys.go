package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

var errStopped = errors.New("the person stopped")

// keyboard asks questions. On a terminal one key answers; from anything else, the first letter of a line does.
type keyboard struct {
	in     io.Reader
	typed  *bufio.Reader
	prompt io.Writer
}

func (a *app) keyboard() *keyboard {
	return &keyboard{in: a.stdin, typed: bufio.NewReader(a.stdin), prompt: a.stderr}
}

// canAnswer reports whether a question would not leave a script waiting.
func (k *keyboard) canAnswer() bool { return isTerminal(k.in) || k.typed.Buffered() > 0 }

// key returns the answer in lower case, or errStopped for "q", an interrupt or the end of the input.
func (k *keyboard) key(ctx context.Context, choices string) (rune, error) {
	const interrupt, endOfInput = 3, 4 // Ctrl+C and Ctrl+D, which a raw terminal passes on
	fmt.Fprintf(k.prompt, "\n%s? ", choices)
	defer fmt.Fprintln(k.prompt)
	read := k.readLine
	if terminal, ok := k.in.(*os.File); ok && isTerminal(terminal) {
		if cooked, err := term.MakeRaw(int(terminal.Fd())); err == nil {
			defer func() { _ = term.Restore(int(terminal.Fd()), cooked) }()
			read = k.readKey
		}
	}
	answer, err := await(ctx, read)
	if answer == "" {
		return 0, err
	}
	first, _ := utf8.DecodeRuneInString(strings.ToLower(answer))
	if first == 'q' || first == interrupt || first == endOfInput {
		return 0, errStopped
	}
	return first, nil
}

// line returns a whole answer, or errStopped.
func (k *keyboard) line(ctx context.Context, question string) (string, error) {
	fmt.Fprintf(k.prompt, "\n%s ", question)
	return await(ctx, k.readLine)
}

func (k *keyboard) readLine() (string, error) {
	line, err := k.typed.ReadString('\n')
	if line != "" {
		err = nil
	}
	return strings.TrimSpace(line), err
}

// readKey drops what came with the key, up to the end of a line: the rest of an arrow's code, or of a pasted word.
func (k *keyboard) readKey() (key string, err error) {
	for key == "" || k.typed.Buffered() > 0 {
		r, _, err := k.typed.ReadRune()
		switch {
		case err != nil:
			return "", err
		case key != "" && (r == '\r' || r == '\n'):
			return key, nil
		case key == "" && !unicode.IsSpace(r):
			key = string(r)
		}
	}
	return key, nil
}

// await reads aside, so that an interrupt need not wait for an answer.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	answered := make(chan string, 1)
	go func() {
		defer close(answered)
		if answer, err := read(); err == nil {
			answered <- answer
		}
	}()
	select {
	case answer, ok := <-answered:
		if ok {
			return answer, nil
		}
	case <-ctx.Done():
	}
	return "", errStopped
}
