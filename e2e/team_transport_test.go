package e2e_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func TestATokenOverItsRateLimitIsToldToWait(t *testing.T) {
	s, ctx := servertest.Start(t, func(c *config.Settings) { c.RateLimit = 1 }), t.Context()
	busy := teamMember(s, "busy", auth.Reader)
	var err error
	answered := -1
	for ; err == nil && answered < 1000; answered++ {
		_, err = busy.AgentTypes(ctx)
	}
	teamRefused(t, err, http.StatusTooManyRequests, "rate_limit")
	if problem, _ := errors.AsType[*schema.Problem](err); answered < 10 || problem == nil || problem.RetryAfter != time.Second {
		t.Errorf("after %d answers came %#v", answered, err)
	}
	if _, err := teamMember(s, "quiet", auth.Reader).AgentTypes(ctx); err != nil {
		t.Errorf("another token is held up too: %v", err)
	}
	testrig.Eventually(t, "the token is answered again", func() bool { return teamError(busy.AgentTypes(ctx)) == nil })
}

// teamCertificate writes a new authority's certificate, and one that it signed for localhost, into a folder.
func teamCertificate(t *testing.T, dir string) config.TLS {
	files := config.TLS{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem"), CAFile: filepath.Join(dir, "ca.pem")}
	write := func(path, kind string, der []byte) {
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	caPublic, caKey, _ := ed25519.GenerateKey(nil)
	public, key, _ := ed25519.GenerateKey(nil)
	expiry := time.Now().Add(time.Hour)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "Test CA"}, NotAfter: expiry, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "cairn"}, NotAfter: expiry, DNSNames: []string{"localhost"}}
	write(files.CAFile, "CERTIFICATE", testrig.Must(x509.CreateCertificate(rand.Reader, ca, ca, caPublic, caKey)))
	write(files.KeyFile, "PRIVATE KEY", testrig.Must(x509.MarshalPKCS8PrivateKey(key)))
	write(files.CertFile, "CERTIFICATE", testrig.Must(x509.CreateCertificate(rand.Reader, leaf, ca, public, caKey)))
	return files
}

func TestTLSWithAPrivateAuthority(t *testing.T) {
	files := teamCertificate(t, t.TempDir())
	s, ctx := servertest.Start(t, func(c *config.Settings) { c.TLS = files }), t.Context()
	byName := strings.NewReplacer("127.0.0.1", "localhost").Replace
	url, natsURL := byName(s.URL), byName(s.NATSURL)

	if status, _ := requestAs(t, http.MethodGet, strings.Replace(url, "https:", "http:", 1)+"/healthz", "", ""); status == http.StatusOK {
		t.Error("HTTP is answered without TLS")
	}
	if conn, err := events.Connect(strings.Replace(natsURL, "tls:", "nats:", 1), s.AdminToken); err == nil {
		conn.Close()
		t.Error("NATS was reached without trusting its certificate")
	}
	teammate := newShell(t, "CAIRN_PROJECT="+testrig.Project)
	_, advice, _ := teammate.try(s.AdminToken, "login", url)
	mustContain(t, advice, "--ca-file")
	if _, stderr, err := teammate.try(s.AdminToken, "login", url, "--ca-file", files.CAFile); err != nil {
		t.Fatal(stderr)
	}
	teammate.run("remember", "Money is kept in integer cents.")
	mustContain(t, teammate.run("subscribe", "first", "--count", "1", "--nats-url", natsURL), "integer cents")

	local := newShell(t, "CAIRN_PROJECT="+testrig.Project, "CAIRN_DATA_DIR="+s.Settings.DataDir)
	mustContain(t, local.run("list"), "integer cents")
	mustContain(t, local.run("subscribe", "second", "--count", "1"), "integer cents")

	teamCertificate(t, filepath.Dir(files.CertFile)) // renewed, under another authority
	t.Setenv("CAIRN_TLS_CA_FILE", files.CAFile)
	conn := testrig.Must(events.Connect(natsURL, s.AdminToken))
	defer conn.Close()
	mustContain(t, testrig.Must(conn.Briefing(ctx, testrig.Project, schema.BriefingRequest{})).Text, "integer cents")
	mustContain(t, teammate.run("list"), "integer cents")
}

func TestListeningBeyondLoopbackWithoutTLSIsWarnedOf(t *testing.T) {
	settings := config.Defaults()
	for address, exposed := range map[string]bool{
		"127.0.0.1:7700": false, "[::1]:7700": false, "localhost:7700": false, "0.0.0.0:7700": true, ":7700": true, "cairn.example.com:7700": true,
	} {
		if warning := settings.ClearTextWarning("HTTP", address); strings.Contains(warning, "tls.cert_file") != exposed {
			t.Errorf("%s gives the warning %q", address, warning)
		}
	}
	if settings.TLS.CertFile = "cert.pem"; settings.ClearTextWarning("HTTP", ":7700") != "" {
		t.Error("there is a warning even with TLS")
	}
	mustContain(t, newShell(t, "CAIRN_TLS_CERT_FILE=cert.pem").fail("config"), "tls.key_file")
}
