package a2e

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

// inputLine is a message from the peer, or the error that ended its input.
type inputLine struct {
	message []byte
	err     error
}

// ServeLines answers one peer that writes a JSON message a line, until it shuts down, its input ends or ctx
// is done. It logs nothing, because the protocol's client never reads its child's stderr.
func ServeLines(ctx context.Context, in io.Reader, out io.Writer, connect Connect) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lines := make(chan inputLine)
	go readLines(ctx, bufio.NewReader(in), lines) // a read cannot be interrupted, so a signal must not wait for one

	peer := newConversation()
	defer peer.end(ctx)
	for {
		var line inputLine
		select {
		case <-ctx.Done():
			return nil
		case line = <-lines:
		}
		var reply []byte
		if len(line.message) > maxMessageBytes {
			reply = tooLarge(line.message, maxMessageBytes)
		} else if message := bytes.TrimSpace(bytes.TrimPrefix(line.message, []byte("\ufeff"))); len(message) > 0 {
			reply = peer.handle(ctx, message, connect)
		}
		if reply != nil {
			if _, err := out.Write(append(reply, '\n')); err != nil {
				return fmt.Errorf("write an A2E reply: %w", err)
			}
		}
		if peer.ended || errors.Is(line.err, io.EOF) {
			return nil
		} else if line.err != nil {
			return fmt.Errorf("read an A2E message: %w", line.err)
		}
	}
}

// readLines sends each line, keeping of an oversize one only enough to show that it is.
func readLines(ctx context.Context, in *bufio.Reader, lines chan<- inputLine) {
	for {
		line := inputLine{err: bufio.ErrBufferFull}
		for errors.Is(line.err, bufio.ErrBufferFull) {
			var piece []byte
			if piece, line.err = in.ReadSlice('\n'); len(line.message) <= maxMessageBytes {
				line.message = append(line.message, piece...)
			}
		}
		select {
		case lines <- line:
		case <-ctx.Done():
			return
		}
		if line.err != nil {
			return
		}
	}
}
