package gateway

import (
	"cmp"
	"net/http"
	"path"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cairn/cairn/internal/lib/version"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

const (
	projectPrefix = "/v1/projects/{project}"
	// public, as a route's Needs, asks for no token.
	public auth.Permission = "public"
	// defaultMaxBody leaves room for a query of 1 MiB with every character escaped.
	defaultMaxBody = 7 << 20
)

// route is an operation as the guard sees it. Most come from package api, through routeOf; those of outside
// protocols and of the pages, which no Go code calls, are written out where they are added.
type route struct {
	// ID is the OpenAPI operation id, in kebab case.
	ID     string
	Method string
	// Path is under projectPrefix, unless it starts with /v1 or Root is set.
	Path    string
	Root    bool
	Summary string
	Needs   auth.Permission
	// Status is the status of success; 200 by default, or 204 with no body.
	Status int
	// MaxBody bounds the request's body; defaultMaxBody when zero.
	MaxBody int64

	// raw leaves the body to the handler, which must then redact it.
	raw bool
}

// routeOf says who may call a declared route.
func routeOf[In, Out any](r api.Route[In, Out], needs auth.Permission) route {
	return route{ID: r.ID, Method: r.Method, Path: r.Path, Summary: r.Summary, Status: r.Status, Needs: needs}
}

func (r route) withMaxBody(bytes int64) route {
	r.MaxBody = bytes
	return r
}

// handleRaw adds a route that reads and writes for itself. An error that it returns before writing becomes a problem.
// It returns the route's OpenAPI operation, to be described further.
func (s *Service) handleRaw(r route, handler func(http.ResponseWriter, *http.Request, auth.Caller) error) *huma.Operation {
	r.raw = true
	operation := s.declare(r)
	for _, name := range pathParameters(operation.Path) {
		if name != "project" {
			operation.Parameters = append(operation.Parameters, pathParameter(name))
		}
	}
	operation.Responses = map[string]*huma.Response{"default": {Description: r.Summary}}
	s.api.OpenAPI().AddOperation(&operation)
	guardedMux{s}.HandleFunc(r.Method+" "+operation.Path, func(w http.ResponseWriter, request *http.Request) {
		if err := handler(w, request, callerOf(request.Context())); err != nil {
			s.writeProblem(w, err)
		}
	})
	return &operation
}

// declare records a route's rule for the guard, and publishes it in the OpenAPI document as x-permission.
func (s *Service) declare(r route) huma.Operation {
	r.MaxBody = cmp.Or(r.MaxBody, defaultMaxBody)
	operation := huma.Operation{
		OperationID: r.ID, Method: r.Method, Path: r.Path, Summary: r.Summary, DefaultStatus: r.Status,
		MaxBodyBytes: -1, BodyReadTimeout: -1, // the guard has read the body
		Extensions: map[string]any{"x-permission": r.Needs},
	}
	if !r.Root && !strings.HasPrefix(r.Path, "/v1/") {
		operation.Path = projectPrefix + r.Path
	}
	if strings.Contains(operation.Path, "{project}") {
		operation.Parameters = []*huma.Param{pathParameter("project")}
	}
	if r.Needs != public {
		operation.Security = []map[string][]string{{"token": {}}}
	}
	s.routes[r.Method+" "+operation.Path] = r
	return operation
}

func pathParameter(name string) *huma.Param {
	return &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}
}

func pathParameters(pattern string) (names []string) {
	for segment := range strings.SplitSeq(pattern, "/") {
		if name, ok := strings.CutPrefix(segment, "{"); ok && name != "$}" {
			names = append(names, strings.TrimRight(name, ".}"))
		}
	}
	return names
}

// guardedMux puts every route behind the guard. One that was not declared with a rule stops the server from starting.
type guardedMux struct{ *Service }

func (m guardedMux) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	r := m.routes[pattern]
	if r.Needs == "" {
		panic("gateway: the route " + pattern + " has no access rule")
	}
	timed := m.env.Bus.Metrics.HTTP.MustCurryWith(prometheus.Labels{"route": r.ID})
	m.mux.Handle(pattern, promhttp.InstrumentHandlerDuration(timed, m.guard(r, pattern, handler)))
}

func (m guardedMux) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.serve(w, r) }

var listsAreNeverNull sync.Once

func (s *Service) newAPI() huma.API {
	listsAreNeverNull.Do(func() { huma.DefaultArrayNullable = false })
	config := huma.DefaultConfig("Cairn", version.String())
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaNamer())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	return humago.New(guardedMux{s}, config)
}

// schemaNamer adds its package to the name of a type whose own name another has taken.
func schemaNamer() func(reflect.Type, string) string {
	owners := map[string]string{}
	return func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if owner, taken := owners[name]; taken && owner != t.PkgPath() && t.PkgPath() != "" {
			pkg := path.Base(t.PkgPath())
			return strings.ToUpper(pkg[:1]) + pkg[1:] + name
		} else if !taken {
			owners[name] = t.PkgPath()
		}
		return name
	}
}

// describeBodies gives a raw route's OpenAPI operation the JSON that it takes and gives.
func (s *Service) describeBodies(operation *huma.Operation, in, out reflect.Type) {
	content := func(t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: s.api.OpenAPI().Components.Schemas.Schema(t, true, "")}}
	}
	operation.RequestBody = &huma.RequestBody{Required: true, Content: content(in)}
	operation.Responses["200"] = &huma.Response{Description: "OK", Content: content(out)}
}
