package retriever

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/testkit/testrig"
)

func (s *Service) othersKnown() int {
	s.replicas.mu.Lock()
	defer s.replicas.mu.Unlock()
	return len(s.replicas.others)
}

func TestReplicasDivideTheProjectsAndTakeOver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	names, askAll := r.addProjects(60)
	askAll()
	all := []*Service{r.service, testrig.Must(New(Config{Env: r.Env})), testrig.Must(New(Config{Env: r.Env}))}
	r.Start(all[1])
	stopThird := r.Start(all[2])
	eachIsHeldOnce := func() bool {
		askAll()
		return !slices.ContainsFunc(names, func(name string) bool {
			return len(slices.DeleteFunc(slices.Clone(all), func(s *Service) bool { return !s.holds(name) })) != 1
		})
	}
	testrig.Eventually(t, "each project is held by one replica", eachIsHeldOnce)
	for i, s := range all {
		if !slices.ContainsFunc(names, s.holds) {
			t.Errorf("replica %d holds nothing", i)
		}
	}

	stopThird()
	all = all[:2]
	testrig.Eventually(t, "the other two hold them all", eachIsHeldOnce)
}

func TestAReplicaThatDiesOrHangsLosesItsProjects(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, askAll := r.addProjects(30)
	testrig.Must(r.Bus.Conn.SubscribeSync("cairn.service.retriever.*.HANGS")) // It takes requests, and answers none.
	for _, name := range []string{"DIED", "HANGS"} {
		testrig.Eventually(t, "it is heard of", func() bool {
			return r.Bus.Conn.Publish(aliveSubject, []byte(name)) == nil && r.service.othersKnown() == 1
		})
		askAll()
		if known := r.service.othersKnown(); known != 0 {
			t.Errorf("the replica that %s is still counted on", name)
		}
	}
}
