package httpcall

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/lib/certs"
)

// TLS says whom to trust as the endpoint's server. Nil means the system's authorities.
func (e Endpoint) TLS() (*tls.Config, error) {
	if e.CertFile != "" {
		return certs.Pinned(e.CertFile)
	}
	return certs.Trusting(cmp.Or(os.Getenv(certs.CAVariable), e.CAFile))
}

// NATSOption makes a NATS connection trust what TLS says to, if its server asks for TLS.
func (e Endpoint) NATSOption() nats.Option { return certs.NATSOption(e.TLS) }

// Client returns an HTTP client that trusts what TLS says to.
func (e Endpoint) Client() (*http.Client, error) {
	if !strings.HasPrefix(e.URL, "https:") {
		return http.DefaultClient, nil
	}
	config, err := e.TLS()
	if config == nil {
		return http.DefaultClient, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second}
	return &http.Client{Transport: transport}, nil
}

// nextStep says what to do about a request that got no answer.
func nextStep(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "If your team has its own certificate authority, give its file with `cairn login --ca-file` or " + certs.CAVariable
	}
	return "Start it with `cairn up`, or check CAIRN_URL"
}
