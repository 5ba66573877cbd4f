package api

import (
	"net/http"

	"github.com/cairn/cairn/internal/domain/reflection"
)

// Reflection, for a runner on a developer's machine. Each route keeps to the caller's own sessions.
var (
	GetReflectionStatus = Route[None, reflection.ReflectionStatus]{
		ID: "get-reflection-status", Method: http.MethodGet, Path: "/reflections",
		Summary: "Get one's backlog of sessions, and one's latest reflections",
	}
	PlanReflections = Route[reflection.SessionSelection, reflection.ReflectionPlan]{
		ID: "plan-reflections", Method: http.MethodPost, Path: "/reflections/plan",
		Summary: "Estimate reflecting on some sessions, and make them due",
	}
	ClaimReflection = Route[reflection.ReflectionClaim, reflection.ReflectionRequests]{
		ID: "claim-reflection", Method: http.MethodPost, Path: "/reflections/claim",
		Summary: "Lease a due session, and get its request",
	}
	AnswerReflection = Route[reflection.ReflectionAnswer, reflection.Reflection]{
		ID: "answer-reflection", Method: http.MethodPost, Path: "/reflections/{id}/answer",
		Summary: "Hand in a model's reply, to be checked and applied once",
	}
	UndoReflection = Route[None, reflection.Reflection]{
		ID: "undo-reflection", Method: http.MethodPost, Path: "/reflections/{id}/undo",
		Summary: "Take back all that a reflection did",
	}
)

// Relearn returns when it is done.
var Relearn = Route[reflection.RelearnRequest, reflection.Relearnt]{
	ID: "relearn", Method: http.MethodPost, Path: "/relearn",
	Summary: "Read the project's history again, and add, reword or retire what was clipped from it",
}
