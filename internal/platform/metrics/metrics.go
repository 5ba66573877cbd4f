// Package metrics holds what a process counts and times for Prometheus. Dashboards and alerts rely on the names.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Set is one process's metrics.
type Set struct {
	Registry *prometheus.Registry

	// Events, by stage and outcome.
	Events *prometheus.CounterVec
	// Lag and Paused, by stage.
	Lag    *prometheus.HistogramVec
	Paused *prometheus.GaugeVec
	// Turns, by outcome; Lessons, by action.
	Turns, Lessons *prometheus.CounterVec
	// HTTP, by route and code; NATS, by endpoint.
	HTTP, NATS *prometheus.HistogramVec
	// PushFailures and PushSuspended, by repository.
	PushFailures, PushSuspended *prometheus.GaugeVec
	// IndexBytes has no labels, and appears once a retriever sets it. IndexLoads is by index.
	IndexBytes *prometheus.GaugeVec
	IndexLoads *prometheus.CounterVec
}

// New returns a Set with a registry of its own.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, growth float64, labels ...string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, growth, 12)}, labels)
	}
	return &Set{
		Registry:      registry,
		Events:        counter("cairn_events_total", "Events that a stage has settled, as handled or dead_letter.", "stage", "outcome"),
		Lag:           histogram("cairn_event_lag_seconds", "Time from an event's arrival until a stage had handled it.", 4, "stage"),
		Paused:        gauge("cairn_stage_paused", "1 while a stage is waiting out an outage.", "stage"),
		Turns:         counter("cairn_turns_total", "Turns classified: kept, or the reason why they were skipped.", "outcome"),
		Lessons:       counter("cairn_lessons_total", "Candidate lessons, by what the committer did with them.", "action"),
		HTTP:          histogram("cairn_http_request_seconds", "Time to answer an HTTP request.", 2.5, "route", "code"),
		NATS:          histogram("cairn_nats_request_seconds", "Time to answer a request on cairn.rpc.", 2.5, "endpoint"),
		PushFailures:  gauge("cairn_push_consecutive_failures", "Pushes that have failed in a row.", "repository"),
		PushSuspended: gauge("cairn_push_suspended", "1 while pushing is suspended.", "repository"),
		IndexBytes:    gauge("cairn_index_bytes", "The memory that a retriever's indexes take."),
		IndexLoads:    counter("cairn_index_loads_total", "Times that a retriever was asked for an index that it did not hold.", "index"),
	}
}
