package architecture

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	cli      = "internal/cli"
	client   = "internal/client"
	domain   = "internal/domain"
	lib      = "internal/lib"
	model    = "internal/model"
	platform = "internal/platform"
	protocol = "internal/protocol"
	server   = "internal/server"
	service  = "internal/service"
	store    = "internal/store"
	testkit  = "internal/testkit"

	pgx = "github.com/jackc/pgx"
)

// A group is a folder, and what its packages may import besides each other.
type group struct {
	folder string
	may    []string
	// never lists outside packages that it must not import.
	never []string
	// instead tells whoever breaks the rule what to do.
	instead string
}

// groups holds the import rules. The first group that holds a package applies.
var groups = []group{
	{folder: lib, instead: "lib knows nothing of memories: move this package to domain, or pass the value in"},
	{folder: model, may: []string{lib}, instead: "the model takes plain text and gives vectors: pass the value in"},
	{
		folder: domain, may: []string{lib, "pkg/schema", "pkg/events", "pkg/tiers"}, never: []string{pgx, "os/exec"},
		instead: "domain holds rules with no I/O: let the caller do the I/O and pass in the result",
	},
	{
		folder: store, may: []string{lib, domain, "pkg/schema", "pkg/events", "pkg/tiers"},
		instead: "a store holds only queries: let the service combine them with the rest",
	},
	{
		folder: protocol, may: []string{lib, domain, "pkg/schema", "pkg/events", "pkg/tiers"}, never: []string{pgx},
		instead: "both ends link a protocol: declare the type here or in pkg/schema, or take an interface",
	},
	{
		folder: client, may: []string{lib, domain, protocol, "pkg"}, never: []string{pgx},
		instead: "this runs on a developer's machine: call a route of protocol/api, or move the shared rule to domain",
	},
	{
		folder: "pkg/client", never: []string{pgx},
		may: []string{
			"pkg", lib, protocol + "/api", protocol + "/httpcall",
			client + "/remote", client + "/spool", client + "/clientstate", client + "/projectname",
		},
		instead: "other people's programs link this: move what it needs to lib, or call a route",
	},
	{folder: "pkg", may: []string{lib}, never: []string{pgx}, instead: "other people's programs link this: move what it needs to lib"},
	{
		folder: platform, may: []string{lib, domain, store, protocol, service, "pkg"},
		instead: "platform serves every service: move this to the service that needs it",
	},
	{folder: service, may: []string{lib, domain, model, store, platform, "pkg"}, instead: "Env holds only what every service is given"},
	{
		folder: "services", may: []string{lib, domain, model, store, protocol, platform, service, "pkg"},
		instead: "move the shared rule to domain or the shared query to store, or call an operation of platform/ops",
	},
	{
		folder: server, may: []string{lib, domain, model, store, protocol, platform, service, "services", "pkg"},
		instead: "the server knows nothing of its clients: move the shared code to lib or domain",
	},
	{
		folder: cli,
		// The last four are for the commands that run, back up or restore a server.
		may:     []string{lib, domain, protocol, client, "pkg", server, platform + "/config", platform + "/backup", model + "/embed"},
		instead: "commands reach the server over HTTP: declare the route and its reply in protocol/api",
	},
	{folder: "cmd/cairn", may: []string{cli, client + "/hook"}, instead: "add a command to cli"},
	{folder: "host", may: []string{lib, platform + "/config", server, "pkg"}, instead: "host only starts a server"},
	{
		folder: testkit, may: []string{lib, domain, model, store, protocol, platform, service, server, client, "pkg"},
		instead: "start a service through server",
	},
	{folder: "internal/generate", may: []string{"internal", "pkg"}},
	{folder: "internal/architecture"},
	{folder: "faults", may: []string{cli, lib}, instead: "keep the fault suite's own code in its test files"},
	{folder: "e2e", may: []string{"internal", "pkg"}},
}

// serviceOf gives the folder of the service that holds a package, if one does.
func serviceOf(pkg string) string {
	if parts := strings.Split(pkg, "/"); parts[0] == "services" {
		return "services/" + parts[1]
	}
	return ""
}

// isTestSupport reports whether a package is for tests: testkit, or a service's own, such as llmtest or evalset.
func isTestSupport(pkg string) bool {
	return within(pkg, testkit, "e2e") || serviceOf(pkg) != "" && (strings.HasSuffix(pkg, "test") || strings.HasSuffix(pkg, "/evalset"))
}

// objection says what is wrong with an import, if anything is.
func objection(importer, imported string) string {
	at := slices.IndexFunc(groups, func(g group) bool { return within(importer, g.folder) })
	if at < 0 {
		return "it is in no group: move it into one (see docs/developing/architecture.md)"
	}
	g := groups[at]
	isOurs := within(imported, "internal", "pkg", "services", "host", "cmd")
	isForeignService := serviceOf(importer) != "" && serviceOf(imported) != "" && serviceOf(importer) != serviceOf(imported)
	switch {
	case isTestSupport(imported) && isOurs && !isTestSupport(importer):
		return "that is for tests only: put this in a _test.go file, or in testkit"
	case within(imported, testkit):
		return ""
	case isForeignService:
		return "a service never imports another: " + g.instead
	case within(imported, g.never...), isOurs && !within(imported, g.folder) && !within(imported, g.may...):
		return fmt.Sprintf("%s may not; %s", g.folder, g.instead)
	}
	return ""
}

func TestImportsKeepToTheirGroups(t *testing.T) {
	for _, file := range source(t) {
		for _, imported := range file.imports {
			if why := objection(file.pkg, imported); why != "" {
				t.Errorf("%s imports %s: %s", file.name, imported, why)
			}
		}
	}
}

func TestTheRulesRefuseWhatTheyShould(t *testing.T) {
	for _, edge := range [][2]string{
		{"services/ingest", "services/gateway"},
		{"services/ingest/internal/x", client + "/turn"},
		{lib + "/clip", "pkg/schema"},
		{domain + "/lesson", pgx + "/v5"},
		{store + "/memories", platform + "/bus"},
		{cli, store + "/auth"},
		{cli, "services/committer"},
		{server, cli},
		{server, testkit + "/pgtest"},
		{"pkg/schema", domain + "/lesson"},
		{"internal/stray", "fmt"},
	} {
		if objection(edge[0], edge[1]) == "" {
			t.Errorf("%s may import %s", edge[0], edge[1])
		}
	}
}

func TestWhatOnlyOneServiceUsesLivesInIt(t *testing.T) {
	users := map[string]map[string]bool{}
	for _, file := range source(t) {
		user := file.pkg
		if owner := serviceOf(user); owner != "" {
			user = owner
		}
		for _, imported := range file.imports {
			if within(imported, "internal") && !isTestSupport(file.pkg) {
				if users[imported] == nil {
					users[imported] = map[string]bool{}
				}
				users[imported][user] = true
			}
		}
	}
	for pkg, set := range users {
		if only := slices.Collect(maps.Keys(set)); len(only) == 1 && serviceOf(only[0]) != "" {
			t.Errorf("only %s uses %s: move it to %s/internal", only[0], pkg, only[0])
		}
	}
}
