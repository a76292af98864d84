package load

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// TestValidatorsAgree changes a policy in one place at a time, and checks that
// validation part by part, CUE's unification of the whole file and a JSON
// Schema validator given the generated schema all accept the same files.
func TestValidatorsAgree(t *testing.T) {
	t.Parallel()
	original, err := os.ReadFile("testdata/every.json")
	if err != nil {
		t.Fatal(err)
	}
	l, editor := newLoader(schema.Env{}), compileJSONSchema(t)
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 250
	for round := range rounds {
		root := new(report).parseJSON(original)
		if round > 0 {
			mutate(root, random)
		}
		text := root.appendJSON(nil)

		var r report
		r.validate(root, l.root, "a policy")
		byParts := r.err()
		byCUE := l.root.value.Unify(cuecontext.New().CompileBytes(text)).Validate(cue.Concrete(true))
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		byEditor := editor.Validate(instance)
		if (byParts == nil) != (byCUE == nil) || (byParts == nil) != (byEditor == nil) {
			t.Fatalf("%s\nby parts: %v\nCUE: %v\nJSON Schema: %v", text, byParts, byCUE, byEditor)
		}
		if byParts == nil {
			accepted++
		}
	}
	if accepted < rounds/5 || accepted > rounds*4/5 {
		t.Errorf("%d of %d policies were valid, which tests one side too little", accepted, rounds)
	}
}

func compileJSONSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	text, err := JSONSchema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("policy.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("policy.json")
}

// mutate replaces, removes or renames one value.
func mutate(root *node, random *rand.Rand) {
	var parents []*node // once for each child
	root.walk(func(n *node) { parents = append(parents, slices.Repeat([]*node{n}, len(n.children))...) })
	parent := parents[random.IntN(len(parents))]
	i := random.IntN(len(parent.children))
	child := parent.children[i]
	keys := []string{"nonsense", "_note", "x-a", "not", "hide", "cwd", "bypass", "mark"}
	values := []string{"null", "true", "0", "1", "-3", "2.5", "99999999999", `""`, `"deny"`, `"tool"`, `"5m"`, `"a b"`, "[]", `["tool"]`, "[1]", "[[]]", "{}", `{"a":"b"}`, `{"not":{"min":"1"}}`}
	switch key := keys[random.IntN(len(keys))]; {
	case random.IntN(6) == 0:
		parent.children = slices.Delete(parent.children, i, i+1)
	case random.IntN(4) == 0 && parent.is(jsontree.Object) && parent.member(key) == nil:
		child.key.text = key
	default:
		parent.children[i] = new(report).parseJSON([]byte(values[random.IntN(len(values))]))
		parent.children[i].key = child.key
	}
}

func TestBuiltInTypesAreTheRedactors(t *testing.T) {
	t.Parallel()
	b := builder{loader: newLoader(schema.Env{})}
	b.redact(nil)
	redactor := redact.New(schema.Redact{})
	var single redact.Set
	for _, name := range b.secretTypes {
		set := redactor.Types([]string{name})
		if set == 0 {
			t.Errorf("the redactor does not know %s", name)
		}
		if name != "credentials" && name != "pii" {
			single |= set
		}
	}
	if groups := redactor.Types([]string{"credentials", "pii"}); single != groups {
		t.Errorf("the schema names the types %b, and the groups hold %b", single, groups)
	}
}
