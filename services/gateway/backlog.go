package gateway

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cairn/cairn/internal/store/auth"
)

const scrapeTimeout = 3 * time.Second

// backlog reports the whole server's work in hand when it is scraped, so an idle server does nothing for it.
type backlog struct{ *Service }

// Describe sends nothing, which lets Collect leave out what it cannot read during an outage.
func (backlog) Describe(chan<- *prometheus.Desc) {}

func (b backlog) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	refusing := 0
	if b.env.Bus.PublishFault() != nil {
		refusing = 1
	}
	gauge("cairn_storage_fault", "1 while the queues cannot store events, as on a full disk.", refusing, nil)
	const upHelp = "1 if the gateway could read both the queues and the database."
	status, err := b.status(ctx, auth.Caller{}, nil)
	if err != nil {
		gauge("cairn_dependencies_up", upHelp, 0, nil)
		return
	}
	gauge("cairn_dependencies_up", upHelp, 1, nil)
	for stage, depth := range status.Queues {
		gauge("cairn_queue_depth", "Events that a stage has yet to finish.", depth, prometheus.Labels{"stage": stage})
	}
	gauge("cairn_unwritten_memories", "Memories that are not yet in git.", status.Unwritten, nil)
	gauge("cairn_undistilled_runs", "Runs that the distiller has yet to read.", status.Undistilled, nil)
	gauge("cairn_lost_events", "Events that a damaged queue has lost, until their report is discarded.", status.LostEvents, nil)
	gauge("cairn_dead_letters", "Dead letters that await a retry or a discard.", status.DeadLetters, nil)
}
