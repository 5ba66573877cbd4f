//go:build faults

package faults

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/server/postgres"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

const (
	project  = "shop"
	replicas = 2
)

// cluster is the compose file's cluster profile, as local processes. Every connection to Postgres or NATS crosses a link.
type cluster struct {
	t   *testing.T
	dir string

	postgres     *postgres.Server
	postgresLink *link
	// db bypasses the link, for the checks.
	db        *pgxpool.Pool
	nodes     []*process
	nodeLinks []*link
	natsURL   string
	services  map[string][]*process
	monitors  []string
	gateways  []*httpcall.Caller

	adminToken string
}

type composeFile struct {
	Services map[string]struct {
		Command     []string
		Environment map[string]string
	}
}

func (c *cluster) path(parts ...string) string {
	return filepath.Join(append([]string{c.dir}, parts...)...)
}

func replaceAll(words []string, pairs ...string) (replaced []string) {
	for _, word := range words {
		replaced = append(replaced, strings.NewReplacer(pairs...).Replace(word))
	}
	return replaced
}

func startCluster(t *testing.T, binary string) *cluster {
	c := &cluster{t: t, dir: t.TempDir(), services: map[string][]*process{}}
	logs := testrig.Must(os.MkdirTemp("", "cairn-faults-"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the processes' logs are in %s", logs)
		} else {
			_ = os.RemoveAll(logs)
		}
	})
	var compose composeFile
	if err := yaml.Unmarshal(testrig.Must(os.ReadFile("../docker-compose.yml")), &compose); err != nil {
		t.Fatal(err)
	}

	pgtest.Prepare(t, c.path("postgres"))
	c.startPostgres()
	t.Cleanup(func() { _ = c.postgres.Stop() })
	superuser := testrig.Must(pgx.ParseConfig(c.postgres.URL()))
	c.postgresLink = newLink(t, "unix", fmt.Sprintf("%s/.s.PGSQL.%d", superuser.Host, superuser.Port))
	local := []string{"/config", c.path("config"), "/repos", c.path("repos"), "postgres:5432", c.postgresLink.address}
	var listeners, routes, urls []string
	for i := range 3 {
		listeners, routes = append(listeners, freeAddress()), append(routes, freeAddress())
		c.nodeLinks = append(c.nodeLinks, newLink(t, "tcp", listeners[i]))
		urls = append(urls, "nats://"+c.nodeLinks[i].address)
		local = append(local, fmt.Sprintf("nats-%d:4222", i+1), c.nodeLinks[i].address, fmt.Sprintf("nats-%d:6222", i+1), routes[i])
	}
	c.natsURL = strings.Join(urls, ",")
	for _, step := range []string{"config", "cluster-config"} {
		if output, err := exec.Command(binary, replaceAll(compose.Services[step].Command, local...)...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step, err, output)
		}
	}
	c.adminToken = c.secret("admin.token")
	c.createDatabase(superuser)

	for i := range 3 {
		name := fmt.Sprint("nats-", i+1)
		_, port, _ := net.SplitHostPort(listeners[i])
		command := replaceAll(compose.Services[name].Command, "/config", c.path("config"), "/data", c.path(name), "4222", port, "8222", "0")
		command = append(command, "--addr", "127.0.0.1", "--cluster", "nats://route:"+c.routePassword()+"@"+routes[i])
		c.nodes = append(c.nodes, supervise(t, logs, name, []string{asNATS}, append([]string{testrig.Must(os.Executable())}, command...)...))
	}
	shared := c.prepareGit()
	for _, name := range config.Services() {
		for replica := range replicas {
			id, address, monitor := fmt.Sprint(name, "-", replica+1), freeAddress(), freeAddress()
			env := append([]string{"CAIRN_DATA_DIR=" + c.path(id), "CAIRN_MODEL_DIR=" + embedtest.Dir(t), "CAIRN_LOG_LEVELS=warn"}, shared...)
			env = append(env, "FAULTS_SPEED_UP="+os.Getenv("FAULTS_SPEED_UP")) // Only ./fastclock reads it.
			for key, value := range compose.Services[name].Environment {
				env = append(env, key+"="+replaceAll([]string{value}, append(local, "0.0.0.0:7790", monitor)...)[0])
			}
			command := append([]string{binary}, replaceAll(compose.Services[name].Command, "0.0.0.0:7700", address)...)
			c.services[name], c.monitors = append(c.services[name], supervise(t, logs, id, env, command...)), append(c.monitors, monitor)
			if name == "gateway" {
				c.gateways = append(c.gateways, httpcall.New(httpcall.Endpoint{URL: "http://" + address, Token: c.adminToken}, project))
			}
		}
	}
	c.awaitReady()
	return c
}

func (c *cluster) secret(name string) string {
	return strings.TrimSpace(string(testrig.Must(os.ReadFile(c.path("config", name)))))
}

func (c *cluster) routePassword() string {
	var secrets map[string]string
	_ = yaml.Unmarshal([]byte(c.secret("secrets.json")), &secrets)
	return secrets["nats_route_password"]
}

func (c *cluster) startPostgres() {
	c.postgres = testrig.Must(postgres.Start(context.Background(), postgres.Config{Dir: c.path("postgres")}))
}

// createDatabase does what the Postgres image's entry point would.
func (c *cluster) createDatabase(superuser *pgx.ConnConfig) {
	ctx := c.t.Context()
	conn := testrig.Must(pgx.ConnectConfig(ctx, superuser))
	defer conn.Close(ctx)
	testrig.Must(conn.Exec(ctx, fmt.Sprintf(`CREATE ROLE services LOGIN PASSWORD '%s'`, c.secret("postgres.password"))))
	testrig.Must(conn.Exec(ctx, `CREATE DATABASE services OWNER services`))
	testrig.Must(conn.Exec(ctx, `ALTER SYSTEM SET max_connections = 300`))
	_ = c.postgres.Stop()
	c.startPostgres()
	// The private server's superuser and database already have the name that the image would give the services' own.
	settings := strings.NewReplacer("postgres://cairn:", "postgres://services:", c.postgresLink.address+"/cairn", c.postgresLink.address+"/services").Replace(c.secret("cairn.yaml"))
	write(c.t, c.path("config", "cairn.yaml"), settings)
	direct := testrig.Must(pgxpool.ParseConfig(c.postgres.URL()))
	direct.ConnConfig.Database = "services"
	c.db = testrig.Must(pgxpool.NewWithConfig(ctx, direct))
	c.t.Cleanup(c.db.Close)
}

// prepareGit makes a bare remote, and a git that fails while the file "git-fails" exists. It returns the variables that use them.
func (c *cluster) prepareGit() []string {
	testrig.Must(git(c.dir, "init", "--bare", "--initial-branch=main", "remote.git"))
	_ = os.Mkdir(c.path("bin"), 0o755)
	write(c.t, c.path("bin", "git"), fmt.Sprintf("#!/bin/sh\n[ -e %q ] && { echo 'fatal: planted failure' >&2; exit 128; }\nexec %q \"$@\"\n",
		c.path("git-fails"), testrig.Must(exec.LookPath("git"))))
	return []string{
		"PATH=" + c.path("bin") + ":" + os.Getenv("PATH"), "HOME=" + c.dir,
		"CAIRN_REMOTE=" + c.path("remote.git"), "CAIRN_FETCH_INTERVAL=2s", "CAIRN_PUSH_MAX_CONSECUTIVE_FAILURES=1000",
	}
}

func git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Reviewer", "-c", "user.email=reviewer@example.com"}, args...)...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %v: %w: %s", args, err, output)
	}
	return string(output), nil
}

// await is patient, since a fault may leave messages waiting for their acknowledgement deadline more than once.
func (c *cluster) await(what string, condition func() error) {
	c.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("timed out waiting until %s: %v", what, err)
		}
	}
}

func (c *cluster) awaitReady() {
	c.t.Helper()
	for _, monitor := range c.monitors {
		probe := httpcall.New(httpcall.Endpoint{URL: "http://" + monitor}, "")
		c.await("every service is ready", func() error { return probe.Do(c.t.Context(), http.MethodGet, "/readyz", nil, nil) })
	}
}

// call tries one gateway once.
func (c *cluster) call(ctx context.Context, attempt int, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return c.gateways[attempt%replicas].Do(ctx, method, path, in, out)
}

// serviceToken creates a writer's token for the project, with a subscription named "checker".
func (c *cluster) serviceToken() (id, secret string) {
	var created struct{ ID, Token string }
	grant := auth.Grant{Name: "runtime", Kind: auth.Service, Role: auth.Writer, Projects: []string{project}, Permissions: []auth.Permission{}}
	c.await("a token is created", func() error { return c.call(c.t.Context(), 0, http.MethodPost, "/v1/tokens", grant, &created) })
	own := httpcall.New(httpcall.Endpoint{URL: c.gateways[0].URL, Token: created.Token}, project)
	c.await("a subscription is created", func() error { return own.Do(c.t.Context(), http.MethodPut, "/subscriptions/checker", nil, nil) })
	return created.ID, created.Token
}
