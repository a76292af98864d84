package load

import (
	_ "embed"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
)

//go:embed starter.yaml
var starter string

//go:embed project.yaml
var projectStarter string

// Starter returns the policy of a user who has none, as commented YAML.
func Starter() []byte { return []byte(starter) }

// ProjectStarter returns a short policy for a project, as commented YAML.
func ProjectStarter() []byte { return []byte(projectStarter) }

// StarterFor returns the starter in the format that a file of this name is read
// in. Only YAML has the comments.
func StarterFor(name string) ([]byte, error) {
	if format(name) == yamlFormat {
		return Starter(), nil
	}
	text := jsontext.Value(new(report).parseYAML(Starter()).appendJSON(nil)) // JSON is also CUE
	err := text.Indent(jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

func (l *loader) starter() (*schema.Config, error) {
	config, err := l.config("built-in starter", Starter(), base)
	if err == nil {
		config.Embedded = true
	}
	return config, err
}
