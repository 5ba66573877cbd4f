package api

import "net/http"

// What only the dashboard asks for.
var (
	CountByDay = Route[DailyRange, DailyCounts]{
		ID: "count-by-day", Method: http.MethodGet, Path: "/stats/daily",
		Summary: "Count lessons learnt and cues served, by day",
	}
	RenderMemory = Route[None, RenderedMemory]{
		ID: "render-memory", Method: http.MethodGet, Path: "/memories/{id}/rendered",
		Summary: "Render a memory's Markdown, and list what it names",
	}
)

// DailyRange says which days to count.
type DailyRange struct {
	Days      int `query:"days" default:"30" minimum:"1" maximum:"366"`
	UTCOffset int `query:"utc_offset" minimum:"-840" maximum:"840" doc:"Minutes east of UTC of the clock that days are counted by"`
}

// DailyCounts holds a count for each day.
type DailyCounts struct {
	Days []DayCount `json:"days" doc:"Oldest first, ending today"`
}

// DayCount is one day's counts.
type DayCount struct {
	Date    string `json:"date" format:"date"`
	Lessons int    `json:"lessons" doc:"Memories created that day and not deleted since"`
	Cues    int    `json:"cues" doc:"Cues served, without briefings"`
}

// RenderedMemory is a memory as a page shows it.
type RenderedMemory struct {
	HTML     string   `json:"html" doc:"The content, with no scripts, styles or images"`
	Entities []string `json:"entities" doc:"The first 30 files, symbols and packages that it names"`
}
