package committer_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// These tests follow every field of schema.Memory, so a new one fails them until each copy carries it or a list below
// says why not.
var (
	// setByCairn are the fields that nobody gives when they write a memory.
	setByCairn = strings.Fields(`ID Project Path Revision CreatedAt UpdatedAt Confidence HumanVerified Source Basis Status StatusReason
		SupersededBy ConflictsWith ContributedBy TimesUsed Quality ValidationCount ApplicationCount SuccessRate LastValidated Evidence
		Tentative Guard`)
	// notInFile change with use, or follow from where the file is.
	notInFile = strings.Fields(`Project Path Revision UpdatedAt ConflictsWith TimesUsed Quality ValidationCount ApplicationCount
		SuccessRate LastValidated Evidence`)
	// notInRow are worked out on reading, or kept in another table.
	notInRow = strings.Fields(`Position TimesUsed Quality SuccessRate Evidence`)
)

// validValues holds two for each field that does not take just any value.
var validValues = map[string][2]string{
	"Type": {`"gotcha"`, `"mistake"`}, "MemoryType": {`"procedural"`, `"episodic"`}, "Scope": {`"global"`, `"project"`},
	"AgentType": {`"builder"`, `"tester"`}, "Status": {`"withheld"`, `"stale"`}, "Source": {`"import"`, `"agent"`},
	"Basis": {`"observed"`, `"claimed"`}, "Metadata": {`{"n":1}`, `{"n":2}`},
}

// fill gives v and all that it holds a value. Variants 0 and 1 differ everywhere.
func fill(v reflect.Value, name string, variant int) {
	if valid, ok := validValues[name]; ok {
		if err := json.Unmarshal([]byte(valid[variant]), v.Addr().Interface()); err != nil {
			panic(err)
		}
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(strings.ToLower(name) + "ab"[variant:variant+1])
	case reflect.Bool:
		v.SetBool(variant == 0)
	case reflect.Int:
		v.SetInt(int64(variant + 1))
	case reflect.Float64:
		v.SetFloat(0.5 + 0.25*float64(variant))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name, variant)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name, variant)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"key": name + "ab"[variant:variant+1]}))
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Date(2026, 3, 1+variant, 0, 0, 0, 0, time.UTC)))
			return
		}
		for field, member := range v.Fields() {
			fill(member, field.Name, variant)
		}
	default:
		panic("fill knows no " + v.Type().String())
	}
}

func filled[T any](variant int) (value T) {
	fill(reflect.ValueOf(&value).Elem(), "", variant)
	return value
}

// wantCarried checks that each field of given that a memory also has, apart from the exceptions, has reached got.
func wantCarried(t *testing.T, step string, given any, got schema.Memory, except ...string) {
	t.Helper()
	for field, want := range reflect.ValueOf(given).Fields() {
		have := reflect.ValueOf(got).FieldByName(field.Name)
		if have.IsValid() && !slices.Contains(except, field.Name) && !reflect.DeepEqual(reflect.Indirect(want).Interface(), reflect.Indirect(have).Interface()) {
			t.Errorf("%s loses %s: gave %v, got %v", step, field.Name, reflect.Indirect(want), have)
		}
	}
}

func TestEveryFieldThatAPersonWritesCanBeEnteredAndPatched(t *testing.T) {
	for field := range reflect.TypeFor[schema.Memory]().Fields() {
		for _, request := range []reflect.Type{reflect.TypeFor[schema.NewMemory](), reflect.TypeFor[schema.MemoryPatch]()} {
			if _, ok := request.FieldByName(field.Name); !ok && !slices.Contains(setByCairn, field.Name) {
				t.Errorf("%s has no %s", request, field.Name)
			}
		}
	}

	r, admin := newMergeRig(t), testrig.Caller("admin", auth.Admin)
	entry := filled[schema.NewMemory](0)
	created := testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, admin, entry)).Memory
	wantCarried(t, "creating", entry, r.now(created))

	patch := filled[schema.MemoryPatch](1)
	patch.Revision = 0
	testrig.Must(ops.EditMemory.Call(t.Context(), r.Bus.Conn, admin, ops.Edit{ID: created.ID, Patch: patch}))
	wantCarried(t, "patching", patch, r.now(created), "Revision")

	var request ops.About[schema.RememberRequest]
	request.ID, request.Argument = "builder", filled[schema.RememberRequest](0)
	request.Argument.Replaces = ""
	remembered := testrig.Must(ops.Remember.Call(t.Context(), r.Bus.Conn, admin, request))
	wantCarried(t, "remembering", request.Argument, r.now(remembered))
}

func TestEveryFieldHasAColumn(t *testing.T) {
	record := &memories.Record{}
	stored := map[uintptr]bool{}
	for _, field := range record.Fields() {
		stored[reflect.ValueOf(field).Pointer()] = true
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[memories.Record]()) {
		address := reflect.ValueOf(record).Elem().FieldByIndex(field.Index).Addr().Pointer()
		if !field.Anonymous && !stored[address] && !slices.Contains(notInRow, field.Name) {
			t.Errorf("Record.columns has no %s", field.Name)
		}
	}
}

func TestEveryFieldSurvivesItsFile(t *testing.T) {
	m := filled[schema.Memory](0)
	file := schema.RenderMarkdown(m, nil)
	wantCarried(t, "the file", m, testrig.Must(schema.ParseMarkdown("knowledge/gotchas/categorya/titlea.md", file)), notInFile...)
}

func TestEveryFieldIsInTheEventSchemas(t *testing.T) {
	var fields map[string]any
	if err := json.Unmarshal(testrig.Must(json.Marshal(filled[schema.Memory](0))), &fields); err != nil {
		t.Fatal(err)
	}
	for _, eventType := range []string{events.TypeMemoryStored, events.TypeMemoryRetired, events.TypeMemoryProposed} {
		var described struct {
			Properties struct {
				Memory struct{ Properties map[string]any }
			}
		}
		document, _ := events.Schema(eventType)
		if err := json.Unmarshal(document, &described); err != nil {
			t.Fatal(err)
		}
		for name := range fields {
			if described.Properties.Memory.Properties[name] == nil {
				t.Errorf("the schema of %s has no %s", eventType, name)
			}
		}
	}
}
