package agentconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const utf8BOM = "\xef\xbb\xbf"

// A jsonFile edits JSON in place: comments, order, indentation, line endings and a byte order mark all stay.
type jsonFile struct {
	bom, newline, indent string
	value                hujson.Value
}

func parseJSON(data []byte) (*jsonFile, error) {
	f := &jsonFile{newline: newlineOf(data), indent: "  "}
	if rest, ok := bytes.CutPrefix(data, []byte(utf8BOM)); ok {
		f.bom, data = utf8BOM, rest
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + f.newline)
	}
	var err error
	if f.value, err = hujson.Parse(bytes.Clone(data)); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root, ok := f.value.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(root.Members) > 0 {
		before := string(root.Members[0].Name.BeforeExtra)
		if margin := before[strings.LastIndexByte(before, '\n')+1:]; margin != before && margin != "" && strings.TrimSpace(margin) == "" {
			f.indent = margin
		}
	}
	return f, nil
}

func newlineOf(data []byte) string {
	if bytes.Contains(data, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (f *jsonFile) bytes() []byte { return append([]byte(f.bom), f.value.Pack()...) }

func (f *jsonFile) root() *hujson.Object { return f.value.Value.(*hujson.Object) }

// member finds the last member of that name, which is the one that JSON parsers keep.
func member(object *hujson.Object, name string) (value *hujson.Value, index int) {
	for i := len(object.Members) - 1; i >= 0; i-- {
		if object.Members[i].Name.Value.(hujson.Literal).String() == name {
			return &object.Members[i].Value, i
		}
	}
	return nil, -1
}

// child gives the member of that name if it is a T.
func child[T hujson.ValueTrimmed](object *hujson.Object, name string) (found T, ok bool) {
	if value, _ := member(object, name); value != nil {
		found, ok = value.Value.(T)
	}
	return found, ok
}

// container gives the object or array of that name, adding empty if there is none.
func container[T hujson.ValueTrimmed](f *jsonFile, object *hujson.Object, depth int, name string, empty T) (T, error) {
	value, _ := member(object, name)
	if value == nil {
		f.addMember(object, depth, name, empty)
		return empty, nil
	}
	if value.Value.Kind() == 'n' {
		value.Value = empty
	}
	found, ok := value.Value.(T)
	if !ok {
		return empty, fmt.Errorf("%q does not hold what the agent expects there", name)
	}
	return found, nil
}

// encode formats content for a place at this depth.
func (f *jsonFile) encode(content any, depth int) hujson.ValueTrimmed {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(f.indent, depth), f.indent)
	_ = encoder.Encode(content) // Only this package's own plain structs come here.
	value, _ := hujson.Parse([]byte(strings.ReplaceAll(text.String(), "\n", f.newline)))
	return value.Value
}

// addMember appends to an object whose members stand at this depth.
func (f *jsonFile) addMember(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) {
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: f.makeRoom(&object.AfterExtra, depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // The file uses trailing commas.
	}
	object.Members = append(object.Members, added)
}

func (f *jsonFile) addElement(array *hujson.Array, depth int, value hujson.ValueTrimmed) {
	added := hujson.Value{BeforeExtra: f.makeRoom(&array.AfterExtra, depth), Value: value}
	if n := len(array.Elements); n > 0 && array.Elements[n-1].AfterExtra != nil {
		added.AfterExtra = hujson.Extra{}
	}
	array.Elements = append(array.Elements, added)
}

// makeRoom opens a line before a closing bracket. Comments there stay with the entry that they followed.
func (f *jsonFile) makeRoom(closing *hujson.Extra, depth int) hujson.Extra {
	comments := strings.TrimRight(string(*closing), " \t\r\n")
	*closing = hujson.Extra(f.newline + strings.Repeat(f.indent, depth-1))
	return hujson.Extra(comments + f.newline + strings.Repeat(f.indent, depth))
}

func removeMember(object *hujson.Object, i int) {
	removed, next := object.Members[i], &object.AfterExtra
	if i+1 < len(object.Members) {
		next = &object.Members[i+1].Name.BeforeExtra
	} else if i > 0 && removed.Value.AfterExtra == nil {
		dropTrailingComma(&object.Members[i-1].Value, next)
	}
	keepComments(removed.Name.BeforeExtra, next)
	object.Members = slices.Delete(object.Members, i, i+1)
}

func removeElement(array *hujson.Array, i int) {
	removed, next := array.Elements[i], &array.AfterExtra
	if i+1 < len(array.Elements) {
		next = &array.Elements[i+1].BeforeExtra
	} else if i > 0 && removed.AfterExtra == nil {
		dropTrailingComma(&array.Elements[i-1], next)
	}
	keepComments(removed.BeforeExtra, next)
	array.Elements = slices.Delete(array.Elements, i, i+1)
}

// dropTrailingComma moves the space before a comma, which hujson would take as a wish to keep the comma.
func dropTrailingComma(last *hujson.Value, closing *hujson.Extra) {
	*closing, last.AfterExtra = slices.Concat(last.AfterExtra, *closing), nil
}

func keepComments(from hujson.Extra, to *hujson.Extra) {
	comments := bytes.TrimRight(from, " \t\r\n")
	switch {
	case len(comments) == 0:
	case bytes.HasPrefix(*to, []byte("\n")), bytes.HasPrefix(*to, []byte("\r\n")):
		*to = slices.Concat(comments, *to)
	default: // A line comment needs the line ending that followed it.
		*to = slices.Concat(from, *to)
	}
}

func hasComments(extra hujson.Extra) bool { return len(bytes.TrimSpace(extra)) > 0 }
