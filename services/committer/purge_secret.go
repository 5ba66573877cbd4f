package committer

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/services/committer/internal/leak"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// secretPurge is one request to remove a secret from every project. One that fails midway is finished by asking again.
type secretPurge struct {
	*Service
	caller auth.Caller
	secret *leak.Secret
	result api.PurgedSecret
	// holding lists the memories that held the secret, by project.
	holding map[string][]string
}

func (s *Service) purgeSecret(ctx context.Context, caller auth.Caller, in api.Secret) (api.PurgedSecret, error) {
	secret, err := leak.New(in.Secret)
	if err != nil {
		return api.PurgedSecret{}, err
	}
	if err := secret.CheckNoIdentifier(ctx, s.env.DB); err != nil {
		return api.PurgedSecret{}, err
	}
	p := &secretPurge{Service: s, caller: caller, secret: secret, result: api.PurgedSecret{Values: map[string]int{}}}
	// The tables are cleaned twice. What the writer knows of the files must stay as it is until they have been rewritten.
	for _, step := range []func(context.Context) error{
		p.cleanQueues, p.findMemories, p.cleanAllButFileRecords, p.reviseMemories, p.cleanFiles, p.cleanAllTables, p.cleanAnnouncements,
	} {
		if err := step(ctx); err != nil {
			// An administrator needs the cause, which may quote the secret.
			return p.result, apierr.Unavailable("the purge is not complete, so ask again: %s", secret.Remove(err.Error()))
		}
	}
	s.env.Logger.Info("purged a secret", "by", caller.Actor(), "values", p.result.Values, "events", p.result.Events)
	return p.result, nil
}

func (p *secretPurge) cleanQueues(ctx context.Context) (err error) {
	p.result.Events, err = p.secret.RemoveFromQueues(ctx, p.env.Bus)
	return err
}

func (p *secretPurge) findMemories(ctx context.Context) (err error) {
	p.holding, err = p.secret.Memories(ctx, p.env.DB)
	return err
}

func (p *secretPurge) cleanAllButFileRecords(ctx context.Context) error {
	return p.cleanTables(ctx, func(c leak.Column) bool { return c.Table == "kb_files" || c.Table == "memories" && c.Name == "path" })
}

func (p *secretPurge) cleanAllTables(ctx context.Context) error {
	return p.cleanTables(ctx, func(leak.Column) bool { return false })
}

func (p *secretPurge) cleanTables(ctx context.Context, skip func(leak.Column) bool) error {
	columns, err := leak.Columns(ctx, p.env.DB)
	if err != nil {
		return err
	}
	for _, c := range columns {
		if skip(c) {
			continue
		}
		changed, err := p.secret.RemoveFromColumn(ctx, p.env.DB, c)
		if err != nil {
			return fmt.Errorf("clean %s.%s: %w", c.Table, c.Name, err)
		}
		if changed > 0 {
			p.result.Values[c.Table] += changed
		}
	}
	return nil
}

// reviseMemories gives each cleaned memory a new revision, so that it is embedded, indexed, written and announced again.
func (p *secretPurge) reviseMemories(ctx context.Context) error {
	for project, ids := range p.holding {
		err := p.ledger.Update(ctx, project, func(change *ledger.Change) error {
			change.ByPerson()
			for _, id := range ids {
				r, err := change.Get(ctx, id)
				if err != nil {
					return err
				}
				r.Vector, r.VectorModel = nil, ""
				if err := change.Save(ctx, r, causeBy(p.caller, memories.SecretPurged)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		p.result.Memories += len(ids)
	}
	return nil
}

func (p *secretPurge) cleanFiles(ctx context.Context) (err error) {
	p.result.Repositories, err = p.keeper.PurgeSecret(ctx, p.secret)
	return err
}

// cleanAnnouncements comes after the outbox has been cleaned, so none that holds the secret is still on its way.
func (p *secretPurge) cleanAnnouncements(ctx context.Context) error {
	erased, err := p.secret.RemoveFromAnnouncements(ctx, p.env.Bus)
	p.result.Events += erased
	return err
}
