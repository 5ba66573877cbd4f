package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/client"
)

func (a *app) purgeSecret(ctx context.Context) error {
	secret, err := a.readHidden("Secret", 16<<10)
	if err != nil {
		return err
	}
	c, err := client.New(client.Config{Project: "any"}) // only to ask for the server's status
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, purgeWait)
	defer cancel()
	if awaitSettled(waiting, c) != nil && waiting.Err() != nil {
		defer a.note("The server still had events in hand. Once `cairn status` shows none pending, purge the secret again.")
	}
	purged, err := api.PurgeSecret.Call(ctx, a, api.Secret{Secret: secret})
	if err != nil {
		return err
	}
	return a.print(purged, func(w io.Writer) { describePurgedSecret(w, purged) })
}

func describePurgedSecret(w io.Writer, purged api.PurgedSecret) {
	if len(purged.Values)+purged.Events == 0 {
		fmt.Fprintln(w, "Found it in no table and no stream.")
	} else {
		fmt.Fprintf(w, "Removed it from %s and %s.\n", plural.Count(purged.Memories, "memory"), plural.Count(purged.Events, "stored event"))
		var tables []string
		for _, table := range slices.Sorted(maps.Keys(purged.Values)) {
			tables = append(tables, fmt.Sprint(table, " ", purged.Values[table]))
		}
		if len(tables) > 0 {
			fmt.Fprintf(w, "Values changed, by table: %s.\n", strings.Join(tables, ", "))
		}
	}
	asIs := func(line string) string { return line }
	for _, repository := range purged.Repositories {
		section(w, "These commits of "+repository.Folder+" still hold it:", repository.Commits, asIs)
		section(w, "These files of "+repository.Folder+" are clean now, and are yours to commit:", repository.Uncommitted, asIs)
	}
	if len(purged.Values)+purged.Events+len(purged.Repositories) > 0 {
		fmt.Fprintln(w, "\nRevoke the secret: clones, backups and agents that were shown it still have it.")
	}
}
