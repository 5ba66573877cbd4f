// Package autostart has the local server start at login, as a systemd user unit or a launchd agent.
package autostart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

const (
	unitName = "cairn.service"
	label    = "cairn.server"
)

// Service is the file that starts the server, and the commands that put it in force.
type Service struct {
	Path            string
	Content         string
	enable, disable []string
}

// For describes the service for this system, or reports false if it has neither manager. The server is given
// searchPath as its PATH, because it must find git and Postgres.
func For(home, program, dataDir, searchPath string) (Service, bool) {
	if runtime.GOOS == "darwin" {
		return launchd(home, program, dataDir, searchPath), true
	}
	_, err := os.Stat("/run/systemd/system")
	return systemd(home, program, dataDir, searchPath), err == nil
}

func systemd(home, program, dataDir, searchPath string) Service {
	quote := func(text string) string { return strings.ReplaceAll(strconv.Quote(text), "%", "%%") }
	argument := func(text string) string { return strings.ReplaceAll(quote(text), "$", "$$") }
	return Service{
		Path: filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "systemd", "user", unitName),
		Content: fmt.Sprintf(`[Unit]
Description=Cairn, shared memory for coding agents

[Service]
ExecStart=%s up --data %s
Environment=%s
Restart=on-failure
RestartSec=10
KillMode=mixed

[Install]
WantedBy=default.target
`, quote(program), argument(dataDir), quote("PATH="+searchPath)),
		enable:  []string{"systemctl", "--user", "enable", unitName},
		disable: []string{"systemctl", "--user", "disable", unitName},
	}
}

// launchd needs no command: it loads the folder at each login.
func launchd(home, program, dataDir, searchPath string) Service {
	log := html.EscapeString(filepath.Join(home, "Library", "Logs", "cairn.log"))
	return Service{
		Path: filepath.Join(home, "Library", "LaunchAgents", label+".plist"),
		Content: fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array><string>%s</string><string>up</string><string>--data</string><string>%s</string></array>
  <key>EnvironmentVariables</key><dict><key>PATH</key><string>%s</string></dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, label, html.EscapeString(program), html.EscapeString(dataDir), html.EscapeString(searchPath), log),
	}
}

// Installed reports whether the service's file exists.
func (s Service) Installed() bool {
	_, err := os.Stat(s.Path)
	return err == nil
}

// Install takes effect at the next login, so it never competes with a server that is running now.
func (s Service) Install(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(s.Path, []byte(s.Content), 0o644); err != nil {
		return err
	}
	return run(ctx, s.enable)
}

// Remove undoes Install.
func (s Service) Remove(ctx context.Context) error {
	err := run(ctx, s.disable)
	if removeErr := os.Remove(s.Path); !errors.Is(removeErr, fs.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	return err
}

func run(ctx context.Context, command []string) error {
	if len(command) == 0 {
		return nil
	}
	if out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, bytes.TrimSpace(out))
	}
	return nil
}
