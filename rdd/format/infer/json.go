package infer

import (
	"errors"
	"io"
	"math"
	"strings"

	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/source"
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
		var onePerFile bool
		var err error
		if objects, onePerFile, err = o.documents(); err != nil {
			return nil, err
		}
		if dataset = "sc.WholeTextFiles(" + o.arguments() + ")"; onePerFile {
			dataset += ".Values()"
		} else {
			dataset += ".FlatMap(" + splitDocument + ")"
		}
	}
	s := o.newSurvey("")
	for _, object := range objects {
		if isJSON(object) {
			s.records++
			s.json(&s.root, strings.TrimSpace(object), 0)
		}
	}
	return o.entries("json", allKeys, s.members(&s.root, "json"), dataset+".ParseJSON", "")
}

// documents samples the objects of JSON files, which cannot be done by lines, and reports whether each file is just one.
func (o *opening) documents() (objects []string, onePerFile bool, err error) {
	const (
		mostFiles, firstFiles = 128, 5
		// Objects longer than a head share a budget, but for those of the first files, which are shown.
		head, budget, longest = 32 << 10, 4 << 20, 64 << 20
	)
	files, err := o.opener.Spread(mostFiles, o.Paths...)
	if err != nil {
		return nil, false, err
	}
	spent, onePerFile := 0, true
	for i, file := range files {
		for size := max(head, sampleBytes/len(files)); ; size *= 4 {
			text, err := o.readStart(file, size)
			if err != nil {
				return nil, false, err
			}
			found, rest := objectsOf(text)
			if len(found) > 0 {
				onePerFile = onePerFile && len(found) == 1 && rest == "" && strings.TrimSpace(text)[0] == '{'
				objects, spent = append(objects, found...), spent+len(text)
			}
			if len(found) > 0 || len(text) < size || size >= longest || i >= firstFiles && spent+4*size > budget {
				break
			}
		}
	}
	return objects, onePerFile, nil
}

// readStart returns up to size bytes of a file's text.
func (o *opening) readStart(file *source.File, size int) (string, error) {
	stream, err := file.Stream(o.ctx, 0, math.MaxInt64, nil)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	_, err = io.Copy(&text, io.LimitReader(stream, int64(size)))
	return text.String(), errors.Join(err, stream.Close())
}

// objectsOf returns the whole values at the start of an array, or of a series of objects, and what follows them.
func objectsOf(text string) (objects []string, rest string) {
	rest = strings.TrimPrefix(strings.TrimSpace(text), "[")
	for {
		rest = strings.TrimLeft(rest, ", \t\r\n")
		end, err := jsonlex.Value(rest, 0, 0)
		if err != nil {
			return objects, rest
		}
		objects, rest = append(objects, rest[:end]), rest[end:]
	}
}
