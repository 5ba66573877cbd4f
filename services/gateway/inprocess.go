package gateway

import (
	"bytes"
	"io"
	"net/http"
)

// inProcess answers a client's requests without a connection.
type inProcess http.HandlerFunc

func (serve inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.Body == nil {
		request.Body = http.NoBody
	}
	reply := &bufferedReply{response: http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Request: request}}
	serve(reply, request)
	reply.response.Status, reply.response.Body = http.StatusText(reply.response.StatusCode), io.NopCloser(&reply.Buffer)
	return &reply.response, nil
}

type bufferedReply struct {
	bytes.Buffer
	response http.Response
}

func (r *bufferedReply) Header() http.Header    { return r.response.Header }
func (r *bufferedReply) WriteHeader(status int) { r.response.StatusCode = status }
