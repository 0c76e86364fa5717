package infer

import (
	"strings"

	"github.com/gospark/gospark/rdd/format/jsonlex"
)

// splitDocument is the function that turns a JSON file into one string for each object.
const splitDocument = `func(_, text string) (objects []string) {
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		values := []json.RawMessage{nil}
		err := decoder.Decode(&values[0])
		if err == io.EOF {
			return objects
		}
		if err == nil && values[0][0] == '[' {
			err = json.Unmarshal(slices.Clone(values[0]), &values)
		}
		if err != nil {
			panic(err)
		}
		for _, value := range values {
			objects = append(objects, string(value))
		}
	}
}`

func isJSON(line string) bool {
	return jsonlex.Is(line, jsonlex.Space(line, 0), '{') && jsonlex.Valid(line)
}

// isJSONDocument reports whether lines start an array of objects, or an indented object, and so are not JSON Lines.
func isJSONDocument(lines []string) bool {
	var head string
	for _, line := range lines[:min(len(lines), 3)] {
		head += strings.Join(strings.Fields(line[:min(len(line), 100)]), "")
	}
	return strings.HasPrefix(head, `[{"`) || strings.HasPrefix(head, `{"`) && strings.TrimSpace(lines[0]) == "{"
}

func (o *opening) json() ([]string, error) {
	objects, dataset := o.lines, o.textFile()
	if isJSONDocument(o.lines) {
		objects = objectsOf(strings.Join(o.runs[0].Lines, "\n"))
		dataset = "sc.WholeTextFiles(" + o.arguments() + ").FlatMap(" + splitDocument + ")"
	}
	s := newSurvey("")
	for _, object := range objects {
		if isJSON(object) {
			s.records++
			s.json(&s.root, strings.TrimSpace(object), 0)
		}
	}
	return o.entries("json", s.members(&s.root, "json"), dataset+".ParseJSON", "")
}

// objectsOf returns the whole values at the start of an array, or of a series of objects.
func objectsOf(text string) (objects []string) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "[")
	for size := 0; size < sampleBytes; {
		text = strings.TrimLeft(text, ", \t\n")
		end, err := jsonlex.Value(text, 0, 0)
		if err != nil {
			break
		}
		objects, text, size = append(objects, text[:end]), text[end:], size+end
	}
	return objects
}
