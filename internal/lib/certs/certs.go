// Package certs builds the TLS configurations of servers and clients from PEM files.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// CAVariable names a PEM file of authorities that clients trust besides the system's.
const CAVariable = "CAIRN_TLS_CA_FILE"

// Server serves the certificate in the files, and a renewed one as soon as it is there whole.
func Server(certFile, keyFile string) (*tls.Config, error) {
	type loaded struct {
		pair    tls.Certificate
		written time.Time
	}
	var current atomic.Pointer[loaded]
	refresh := func() error {
		info, err := os.Stat(certFile)
		if known := current.Load(); err != nil || known != nil && known.written.Equal(info.ModTime()) {
			return err
		}
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err == nil {
			current.Store(&loaded{pair, info.ModTime()})
		}
		return err
	}
	if err := refresh(); err != nil {
		return nil, fmt.Errorf("load tls.cert_file and tls.key_file: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		_ = refresh() // midway through a renewal the files do not match, and the old pair serves
		return &current.Load().pair, nil
	}}, nil
}

// Trusting trusts the authorities in a file, besides the system's. With no file it returns nil, the default.
func Trusting(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	authorities, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read the certificate authority: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}, nil
}

// Pinned trusts only the first certificate in a file, at any address.
// It is for a client beside its server, which it reaches on loopback and not by the certificate's name.
func Pinned(certFile string) (*tls.Config, error) {
	rest, err := os.ReadFile(certFile)
	if err != nil {
		return nil, fmt.Errorf("read the server's certificate: %w", err)
	}
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		leaf, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			continue // the file may hold the key too
		}
		config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: x509.NewCertPool()}
		config.RootCAs.AddCert(leaf)
		if len(leaf.DNSNames) > 0 {
			config.ServerName = strings.Replace(leaf.DNSNames[0], "*", "cairn", 1)
		} else if len(leaf.IPAddresses) > 0 {
			config.ServerName = leaf.IPAddresses[0].String()
		}
		return config, nil
	}
	return nil, fmt.Errorf("%s holds no PEM certificate", certFile)
}

// NATSOption gives a connection a configuration to use if its URL or its server asks for TLS. Unlike nats.Secure, it does not ask.
func NATSOption(build func() (*tls.Config, error)) nats.Option {
	return func(options *nats.Options) (err error) {
		options.TLSConfig, err = build()
		return err
	}
}
