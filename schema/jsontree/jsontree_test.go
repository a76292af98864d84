package jsontree_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func parse(t *testing.T, text string) jsontree.Value {
	t.Helper()
	v, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestRefusals(t *testing.T) {
	deep := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	parse(t, deep(jsontree.MaxDepth))
	parse(t, `"half a pair \ud83d"`)
	for text, want := range map[string]string{
		``:                          "unfinished JSON at byte 0",
		`{"a":`:                     "unfinished JSON at byte 5",
		`{"a":NaN}`:                 "invalid JSON at byte 5",
		`{"a":1,"\u0061":2}`:        "a duplicate key at byte 7",
		`{} {}`:                     "more text after the JSON value at byte 2",
		"\"caf\xe9\"":               "invalid UTF-8 at byte 4",
		deep(jsontree.MaxDepth + 1): "more than 256 levels of nesting at byte 256",
	} {
		if _, err := jsontree.Parse([]byte(text)); err == nil || err.Error() != want {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func TestDuplicateAmongManyKeys(t *testing.T) {
	var members strings.Builder
	for i := range 100 {
		fmt.Fprintf(&members, `"k%d":{"k0":0},`, i)
	}
	text := "{" + members.String()
	parse(t, text+`"k100":0}`)
	if _, err := jsontree.Parse([]byte(text + `"k\u00377":0}`)); err == nil || !strings.Contains(err.Error(), "duplicate") {
		t.Errorf("got %v", err)
	}
}

func TestLenientTakesTheLastKey(t *testing.T) {
	v, err := new(jsontree.Doc).Parse([]byte("{\"a\":1,\"a\":\"\xff\"}"), jsontree.Lenient)
	if err != nil || v.Get("a").Kind() != jsontree.String {
		t.Fatalf("got %s, %v", v.Get("a").Raw(), err)
	}
}

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		`{ "b": [1.0, "\u0041\/"], "a": null }`: `{"a":null,"b":[1,"A/"]}`,
		`[0, -0.0, 0e9, 100, 1E+2, 0.1e3]`:      `[0,0,0,100,100,100]`,
		`[1.50, 15e-1, -0.015]`:                 `[15e-1,15e-1,-15e-3]`,
		`[9007199254740993, 1e400]`:             `[9007199254740993,1e400]`,
		`[[], {}, [[]]]`:                        `[[],{},[[]]]`,
	} {
		if got := parse(t, text).AppendCanonical(nil); string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestEdits(t *testing.T) {
	v := parse(t, `{ "a": [1, 2], "b": {}, "c": "x" }`)
	got := v.AppendEdited(nil,
		v.Get("c").Replace([]byte("true")), v.Get("b").Set("k", []byte("0")), v.Set("z", []byte("9")),
		v.Get("a").Append([]byte("3")), v.Get("a").Prepend([]byte("0")))
	if want := `{"z":9, "a": [0,1, 2,3], "b": {"k":0}, "c": true }`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRemoveEverySubset(t *testing.T) {
	array, object := parse(t, `[ "0" , "1","2" ,"3" ]`), parse(t, `{ "0":[1] , "1":{},"2" : 2 ,"3":3 }`)
	for subset := range 1 << 4 {
		drop := func(v jsontree.Value) bool { return subset>>(v.Text()[0]-'0')&1 == 1 }
		want := slices.DeleteFunc(slices.Collect(array.Items()), drop)
		items := slices.Collect(parse(t, string(array.AppendEdited(nil, array.Remove(drop)...))).Items())
		var keys []jsontree.Value
		for key := range parse(t, string(object.AppendEdited(nil, object.Remove(drop)...))).Members() {
			keys = append(keys, key)
		}
		same := func(a, b jsontree.Value) bool { return a.Text() == b.Text() }
		if !slices.EqualFunc(items, want, same) || !slices.EqualFunc(keys, want, same) {
			t.Errorf("subset %04b: wrong items or keys remain", subset)
		}
	}
}

func randomJSON(r *rand.Rand, depth int) string {
	space := func() string { return []string{"", "", " ", "\n\t"}[r.IntN(4)] }
	var parts []string
	switch kind := r.IntN(2 + min(depth, 2)); kind {
	case 0, 1:
		scalars := []string{`null`, `true`, `false`, `-1.5e3`, `0`, `""`, `"é\n\"\\"`, `"\ud83d"`, `"a:"`}
		return space() + scalars[r.IntN(len(scalars))] + space()
	case 2:
		for range r.IntN(4) {
			parts = append(parts, randomJSON(r, depth-1))
		}
		return "[" + strings.Join(parts, ",") + space() + "]"
	default:
		for i := range r.IntN(4) {
			parts = append(parts, fmt.Sprintf(`%s"k\u003%d"%s:%s`, space(), i, space(), randomJSON(r, depth-1)))
		}
		return "{" + strings.Join(parts, ",") + space() + "}"
	}
}

// model rebuilds v, through the index alone, as encoding/json would decode it.
func model(v jsontree.Value) any {
	switch v.Kind() {
	case jsontree.Object:
		members := map[string]any{}
		for key, value := range v.Members() {
			members[key.Text()] = model(value)
			if !key.IsKey() || value.IsKey() || !v.Contains(value) || value.Contains(v) {
				return "a key or value is misplaced"
			}
		}
		return members
	case jsontree.Array:
		items := []any{}
		for item := range v.Items() {
			items = append(items, model(item))
		}
		return items
	case jsontree.String:
		return v.Text()
	case jsontree.Number:
		return json.Number(v.Raw())
	case jsontree.Bool:
		return v.True()
	default:
		return nil
	}
}

func agreesWithEncodingJSON(t *testing.T, v jsontree.Value, text []byte) {
	t.Helper()
	var want any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil || !json.Valid(text) || !reflect.DeepEqual(model(v), want) {
		t.Fatalf("%q reads as %v, but to encoding/json as %v (%v)", text, model(v), want, err)
	}
}

func TestIndexAndSwapAgreeWithEncodingJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := randomJSON(r, 4)
		v := parse(t, text)
		agreesWithEncodingJSON(t, v, []byte(text))
		for old := range v.All() {
			if old.Kind() < jsontree.Array && !old.IsKey() {
				swapped, text := new(jsontree.Doc).Swap(old, []byte(`"new"`))
				agreesWithEncodingJSON(t, swapped, text)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add([]byte(randomJSON(r, 3)))
	}
	for _, text := range []string{`-`, `01`, `1.`, `1e+`, `[1,]`, `{"a":1,}`, `{"a"}`, `{1:2}`, `tru`, `"\u12g4"`, `"\x"`, "\"0123456789\t\"", `[}`, `{"\ud800":1,"\ud801":2}`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		// jsontext is the judge of what is valid. Its leave for invalid UTF-8 is what admits lone surrogates.
		_, lenientErr := new(jsontree.Doc).Parse(text, jsontree.Lenient)
		v, err := jsontree.Parse(text)
		strict := utf8.Valid(text) && jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true))
		if ((err == nil) != strict || (lenientErr == nil) != json.Valid(text)) && len(text) <= 2*jsontree.MaxDepth {
			t.Fatalf("%q: strictly %v, leniently %v", text, err, lenientErr)
		}
		if err != nil {
			return
		}
		agreesWithEncodingJSON(t, v, text)
		canonical := v.AppendCanonical(nil)
		if again := parse(t, string(canonical)).AppendCanonical(nil); !bytes.Equal(again, canonical) {
			t.Fatalf("%q is not stable: %s, then %s", text, canonical, again)
		}
	})
}
