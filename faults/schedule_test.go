//go:build faults

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// fault is one injury, which heals itself before it returns.
type fault struct {
	at     time.Duration
	name   string
	inject func()
}

// schedule holds every kind of fault at least once. The seed decides their order, victims and lengths.
func (c *cluster) schedule(seed uint64, length time.Duration) []fault {
	random := rand.New(rand.NewPCG(seed, 0))
	var faults []fault
	add := func(name string, longest time.Duration, inject func(time.Duration)) {
		lasts := (longest/4 + time.Duration(random.Int64N(int64(longest*3/4)))).Round(10 * time.Millisecond)
		faults = append(faults, fault{name: fmt.Sprintf("%s for %v", name, lasts), inject: func() { inject(lasts) }})
	}
	kill := func(p *process) {
		add("kill "+p.name, 2*time.Second, func(d time.Duration) { p.kill(d); time.Sleep(d) })
	}
	pause := func(p *process, longest time.Duration) {
		add("pause "+p.name, longest, func(d time.Duration) { p.signal(syscall.SIGSTOP); time.Sleep(d); p.signal(syscall.SIGCONT) })
	}
	cut := func(name string, l *link) {
		add("cut the connections to "+name, 2*time.Second, func(d time.Duration) { l.cut(); time.Sleep(d); l.mend() })
	}

	for _, name := range config.Services() {
		kill(c.services[name][random.IntN(replicas)])
	}
	for _, name := range []string{"ingest", "classifier", "committer"} {
		// The longest pauses outlast the acknowledgement deadline, so two replicas come to hold the same message.
		pause(c.services[name][random.IntN(replicas)], 14*time.Second)
	}
	pause(c.services["retriever"][random.IntN(replicas)], 8*time.Second) // The other takes its projects, and gives them back.
	kill(c.services["committer"][0])
	kill(c.services["committer"][1])
	kill(c.nodes[random.IntN(3)])
	kill(c.nodes[random.IntN(3)])
	pause(c.nodes[random.IntN(3)], 6*time.Second)
	node := random.IntN(3)
	cut(c.nodes[node].name, c.nodeLinks[node])
	cut("Postgres", c.postgresLink)
	add("kill Postgres, and then both classifiers,", 3*time.Second, c.killPostgres)
	add("pause Postgres", 4*time.Second, c.pausePostgres)
	add("make git fail", 5*time.Second, func(d time.Duration) {
		write(c.t, c.path("git-fails"), "")
		time.Sleep(d)
		_ = os.Remove(c.path("git-fails"))
	})

	random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	for i := range faults {
		faults[i].at = (length * time.Duration(i+1) / time.Duration(len(faults)+1)).Round(10 * time.Millisecond)
	}
	return faults
}

// runSchedule lets faults overlap, and returns once all have healed.
func runSchedule(faults []fault) {
	var injuring sync.WaitGroup
	began := time.Now()
	for _, f := range faults {
		time.Sleep(f.at - time.Since(began))
		injuring.Go(f.inject)
	}
	injuring.Wait()
}

// postgresFault keeps two faults from acting on the Postgres server at once.
var postgresFault sync.Mutex

// killPostgres also kills the classifiers while it is down, when they are sure to hold work that they could not commit.
func (c *cluster) killPostgres(downFor time.Duration) {
	postgresFault.Lock()
	defer postgresFault.Unlock()
	signalAll(c.postgresProcesses(), syscall.SIGKILL)
	<-c.postgres.Done()
	_ = c.postgres.Stop()
	time.Sleep(downFor)
	for _, classifier := range c.services["classifier"] {
		classifier.kill(0)
	}
	c.startPostgres()
}

func (c *cluster) pausePostgres(pausedFor time.Duration) {
	postgresFault.Lock()
	defer postgresFault.Unlock()
	pids := c.postgresProcesses()
	signalAll(pids, syscall.SIGSTOP)
	time.Sleep(pausedFor)
	signalAll(pids, syscall.SIGCONT)
}

// postgresProcesses lists this cluster's server and its children, each of which has a process group of its own.
func (c *cluster) postgresProcesses() (pids []int) {
	server, _, _ := strings.Cut(string(testrig.Must(os.ReadFile(c.path("postgres", "data", "postmaster.pid")))), "\n")
	children, _ := exec.Command("pgrep", "-P", server).Output()
	for _, pid := range append([]string{server}, strings.Fields(string(children))...) {
		pids = append(pids, testrig.Must(strconv.Atoi(pid)))
	}
	return pids
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
}
