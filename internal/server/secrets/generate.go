// Package secrets writes the secrets and configuration files of a deployment with outside NATS and Postgres servers.
package secrets

import (
	"bytes"
	"crypto/rand"
	_ "embed" // the NATS template
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/nats-io/nkeys"
	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/store/auth"
)

//go:embed nats.conf.tmpl
var natsTemplate string

const maxReplicas = 3

// Topology holds the servers' addresses, each as HOST:PORT.
type Topology struct {
	Postgres string
	NATS     []string
	// Routes are the NATS servers' cluster addresses, when there are several.
	Routes []string
}

type secrets struct {
	PostgresPassword string `json:"postgres_password"`
	ServicesPassword string `json:"nats_services_password"`
	AuthPassword     string `json:"nats_auth_password"`
	RoutePassword    string `json:"nats_route_password"`
	IssuerSeed       string `json:"nats_issuer_seed"`
	AdminToken       string `json:"admin_token"`
}

// Generate writes the files into dir, and returns their names. Secrets that it made before are kept.
func Generate(dir string, topology Topology) ([]string, error) {
	if err := topology.validate(); err != nil {
		return nil, err
	}
	s, err := loadSecrets(filepath.Join(dir, "secrets.json"))
	if err != nil {
		return nil, err
	}
	natsConf, natsErr := s.natsConf(topology)
	settings, settingsErr := s.settings(topology)
	if err := errors.Join(natsErr, settingsErr); err != nil {
		return nil, err
	}
	files := map[string][]byte{"nats.conf": natsConf, "cairn.yaml": settings, "postgres.password": []byte(s.PostgresPassword), "admin.token": []byte(s.AdminToken)}
	var written []string
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := datadir.WritePrivate(path, bytes.TrimSpace(content)); err != nil {
			return nil, fmt.Errorf("write %s: %w", name, err)
		}
		written = append(written, path)
	}
	slices.Sort(written)
	return written, nil
}

func (t Topology) validate() error {
	for _, address := range slices.Concat([]string{t.Postgres}, t.NATS, t.Routes) {
		if _, _, err := net.SplitHostPort(address); err != nil || strings.ContainsAny(address, "\"/@ \n") {
			return fmt.Errorf("%q is not HOST:PORT", address)
		}
	}
	if len(t.NATS) == 0 || len(t.NATS) > 1 != (len(t.Routes) > 0) {
		return errors.New("give one NATS server and no routes, or several servers and the route of each")
	}
	return nil
}

func loadSecrets(path string) (s secrets, err error) {
	stored, err := os.ReadFile(path)
	if err == nil {
		if err := json.Unmarshal(stored, &s); err != nil {
			return s, fmt.Errorf("read %s: %w", path, err)
		}
		return s, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	issuer, err := nkeys.CreateAccount()
	if err != nil {
		return s, err
	}
	seed, err := issuer.Seed()
	if err != nil {
		return s, err
	}
	s = secrets{rand.Text(), rand.Text(), rand.Text(), rand.Text(), string(seed), auth.NewSecret()}
	if stored, err = json.MarshalIndent(s, "", "  "); err != nil {
		return s, err
	}
	return s, datadir.WritePrivate(path, stored)
}

func (s secrets) natsConf(topology Topology) ([]byte, error) {
	issuer, err := nkeys.FromSeed([]byte(s.IssuerSeed))
	if err != nil {
		return nil, fmt.Errorf("read nats_issuer_seed: %w", err)
	}
	public, err := issuer.PublicKey()
	if err != nil {
		return nil, err
	}
	var conf bytes.Buffer
	err = template.Must(template.New("nats.conf").Parse(natsTemplate)).Execute(&conf, map[string]any{
		"ServicesPassword": s.ServicesPassword, "AuthPassword": s.AuthPassword, "RoutePassword": s.RoutePassword, "Issuer": public, "Routes": topology.Routes,
	})
	return conf.Bytes(), err
}

func (s secrets) settings(topology Topology) ([]byte, error) {
	natsURL := func(user, password string) string {
		prefix := fmt.Sprintf("nats://%s:%s@", user, password)
		return prefix + strings.Join(topology.NATS, ","+prefix)
	}
	settings, err := yaml.Marshal(map[string]any{
		"database_url":    fmt.Sprintf("postgres://cairn:%s@%s/cairn", s.PostgresPassword, topology.Postgres),
		"nats_url":        natsURL("cairn", s.ServicesPassword),
		"nats_auth":       map[string]string{"url": natsURL("cairn-auth", s.AuthPassword), "issuer_seed": s.IssuerSeed},
		"stream_replicas": min(len(topology.NATS), maxReplicas),
		"admin_token":     s.AdminToken,
	})
	return append([]byte("# Written by `cairn config generate`, which replaces it: give your own settings as CAIRN_* variables.\n"), settings...), err
}
