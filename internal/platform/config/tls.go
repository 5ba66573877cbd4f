package config

import (
	"fmt"
	"net"
)

// TLS names PEM files. With CertFile and KeyFile, HTTP and the embedded NATS accept only TLS.
type TLS struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
	// CAFile holds authorities to trust, besides the system's, when connecting to NATSURL.
	CAFile string `yaml:"ca_file"`
}

// ClearTextWarning says what is wrong with listening at an address, or nothing if it is loopback or has TLS.
func (s *Settings) ClearTextWarning(protocol, address string) string {
	host, _, _ := net.SplitHostPort(address)
	if s.TLS.CertFile != "" || host == "localhost" || net.ParseIP(host).IsLoopback() {
		return ""
	}
	return fmt.Sprintf("%s listens on %s without TLS, so tokens and prompts cross the network in the clear: "+
		"set tls.cert_file and tls.key_file, unless a proxy provides TLS", protocol, address)
}
