package gateway

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/jsonlimit"
)

const (
	// longestStall is how long a body may bring no byte. It also gets this long before slowestRate applies.
	longestStall = 15 * time.Second
	// slowestRate, in bytes a second, ends a body that trickles.
	slowestRate = 16 << 10
	// maxBytesInFlight bounds the bodies that a gateway holds at once. It has room for two of the largest logs.
	maxBytesInFlight = 160 << 20
	// freeBytes of each body are not counted, so that large uploads never keep out a hook's request.
	freeBytes = 256 << 10
	readChunk = 64 << 10
)

var errTooMuchInFlight = apierr.Unavailable(
	"the server is taking in its limit of %d MiB of large requests at once: try again shortly", maxBytesInFlight>>20)

// meteredBody gives a request's body a deadline, and counts it against the gateway's bytes in flight.
type meteredBody struct {
	io.ReadCloser
	connection *http.ResponseController
	inFlight   *semaphore.Weighted
	began      time.Time
	// received counts the bytes read, and reserved those taken from inFlight.
	received, reserved int64
	ended              bool
	// refused is set once the answer has been sent, and the rest of the body is only being thrown away.
	refused bool
}

// meter replaces the request's body. Call release once the request has been answered.
func (s *Service) meter(w http.ResponseWriter, request *http.Request) *meteredBody {
	body := &meteredBody{
		ReadCloser: request.Body, connection: http.NewResponseController(w), inFlight: s.inFlight,
		began: time.Now(), ended: request.ContentLength == 0,
	}
	// Set now, because net/http itself reads a body that the handler leaves, as it does without a token.
	body.extendDeadline()
	request.Body = body
	return body
}

func (b *meteredBody) extendDeadline() {
	if b.ended {
		return // a deadline would now cut short the answer, which may be a stream
	}
	deadline := time.Now()
	if byRate := b.began.Add(time.Duration(b.received/slowestRate) * time.Second); byRate.Before(deadline) {
		deadline = byRate
	}
	_ = b.connection.SetReadDeadline(deadline.Add(longestStall)) // a call from within the process has no connection
}

func (b *meteredBody) Read(p []byte) (int, error) {
	b.extendDeadline()
	n, err := b.ReadCloser.Read(p)
	b.received += int64(n)
	b.ended = b.ended || err != nil
	if !b.refused && !b.reserve(b.received) {
		return 0, errTooMuchInFlight
	}
	return n, err
}

// reserve makes room for a body of this size, if there is any.
func (b *meteredBody) reserve(size int64) bool {
	more := size - freeBytes - b.reserved
	if more <= 0 {
		return true
	}
	if !b.inFlight.TryAcquire(more) {
		return false
	}
	b.reserved += more
	return true
}

func (b *meteredBody) release() {
	b.inFlight.Release(b.reserved)
	b.reserved = 0
}

// discardRest sends the answer and then reads up to limit more bytes. Many clients read no answer until they have sent
// their whole body, and would otherwise see a broken connection in place of the refusal.
func (b *meteredBody) discardRest(limit int64) {
	if b.ended {
		return
	}
	b.release()
	b.refused = true
	if b.connection.EnableFullDuplex() == nil && b.connection.Flush() == nil {
		_, _ = io.CopyN(io.Discard, b, limit) // the answer has gone already
		// Left to net/http, a full-duplex body that ends while it is being closed breaks the connection's next request.
		_ = b.Close()
	}
}

// readJSON reads a body that the guard has bounded, and stops at the first byte that is past one of the limits.
func readJSON(request *http.Request, limits *jsonlimit.Scanner) ([]byte, error) {
	return readAll(io.TeeReader(request.Body, limits), request.ContentLength)
}

// readBody reads a body that the guard has bounded.
func readBody(request *http.Request) ([]byte, error) { return readAll(request.Body, -1) }

// readAll reads a body of a known length with one allocation.
func readAll(body io.Reader, length int64) (document []byte, err error) {
	if length <= 0 {
		document, err = io.ReadAll(body)
		return document, bodyError(err)
	}
	document = make([]byte, length)
	for read := 0; read < len(document); {
		n, err := body.Read(document[read:min(read+readChunk, len(document))])
		read += n
		if err != nil && (read < len(document) || !errors.Is(err, io.EOF)) {
			return nil, bodyError(err)
		}
	}
	return document, nil
}

// bodyError says why a body could not be read.
func bodyError(err error) error {
	past, tooLong := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil, apierr.Status(err) != http.StatusInternalServerError:
		return err
	case tooLong:
		return bodyTooLarge(past.Limit)
	case errors.Is(err, jsonlimit.ErrOverLimit):
		return apierr.TooLarge("%v", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return apierr.New(http.StatusRequestTimeout,
			"the request's body stalled for %v, or came slower than %d KiB a second", longestStall, slowestRate>>10)
	}
	return apierr.New(http.StatusBadRequest, "read the request: %v", err)
}

func bodyTooLarge(limit int64) error {
	return apierr.TooLarge("the request is over this route's limit of %d MiB", limit>>20)
}
