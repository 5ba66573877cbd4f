package server

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/services/classifier"
	"github.com/cairn/cairn/services/committer"
	"github.com/cairn/cairn/services/distiller"
	"github.com/cairn/cairn/services/gateway"
	"github.com/cairn/cairn/services/ingest"
	"github.com/cairn/cairn/services/retriever"
	"github.com/cairn/cairn/services/session"
)

type runner interface {
	Run(context.Context) error
}

func (p *process) build(name string, env service.Env) (runner, error) {
	switch name {
	case "ingest":
		return ingest.New(ingest.Config{Env: env})
	case "committer":
		return committer.New(committer.Config{Env: env})
	case "classifier":
		return classifier.New(classifier.Config{Env: env})
	case "distiller":
		return distiller.New(distiller.Config{Env: env})
	case "retriever":
		return retriever.New(retriever.Config{Env: env})
	case "session":
		return session.New(session.Config{Env: env, Backend: p.Backend})
	case "gateway":
		return gateway.New(gateway.Config{Env: env, Listener: p.listener, Readiness: p.readiness})
	default:
		return nil, fmt.Errorf("unknown service %q", name)
	}
}

// CheckSettings reports a mistake in the files that the settings name, which would stop a service from starting.
func CheckSettings(settings *config.Settings) error { return distiller.CheckSettings(settings) }

// needsModel reports whether a service embeds text.
func needsModel(name string) bool { return name != "ingest" && name != "gateway" }
