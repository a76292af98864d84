package redact

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func placeholderFor(t *testing.T, tags *Tags, secret string) string {
	return parse(t, edited(t, tags, quoted(secret))).Text()
}

func wantCarried(t *testing.T, tags *Tags, document string, want bool) {
	t.Helper()
	v := parse(t, document)
	if got, err := tags.Carried(v); got != want || err != nil || want && !plain.Find(v, All).Tagged() {
		t.Errorf("%s: carried is %v (%v), want %v", document, got, err, want)
	}
}

func TestEveryProxyOfAUserKnowsItsPlaceholders(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "home")
	made := make([]string, 8)
	var racing sync.WaitGroup
	for i := range made {
		racing.Go(func() { made[i] = placeholderFor(t, NewTags(home), githubKey) })
	}
	racing.Wait()
	if len(slices.Compact(made)) != 1 {
		t.Fatalf("one secret got several tags: %q", made)
	}
	tags, own := NewTags(home), made[0]
	if placeholderFor(t, tags, otherKey) == own {
		t.Error("two secrets got one tag")
	}
	for _, document := range []string{
		quoted(own), `{"a":[{` + quoted("x"+own+"y") + `:1}]}`, `"` + spelledOut(own) + `"`, quoted(spelledOut(own)), quoted(url.QueryEscape(own)),
		quoted(encoded("KEY=" + own)), quoted(armored("FILE", []byte(strings.Repeat("a line\n", 5)+own))), quoted("DB_PASSWORD=" + own), quoted("a://b:" + own + "@c"),
		edited(t, tags, quoted(encoded("the key is "+githubKey))),
	} {
		wantCarried(t, NewTags(home), document, true)
	}
	strangers := placeholderFor(t, NewTags(t.TempDir()), githubKey)
	for _, text := range []string{"[REDACTED:api_key]", "[REDACTED:type:tag]", "[REDACTED:api_key:0123456789abcdef0123]", strangers} {
		wantCarried(t, tags, quoted(text), false)
	}
}

func TestOnlyASecretMakesTheKey(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	wantCarried(t, NewTags(home), `"[REDACTED:api_key:0123456789abcdef0123]"`, false)
	edited(t, NewTags(home), `"nothing secret"`)
	if files, _ := os.ReadDir(home); len(files) > 0 {
		t.Errorf("wrote %v", files)
	}
}

func TestAProxyRemembersADeletedKey(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	tags := NewTags(home)
	before := placeholderFor(t, tags, githubKey)
	if err := os.Remove(tags.path); err != nil {
		t.Fatal(err)
	}
	after := placeholderFor(t, tags, githubKey)
	wantCarried(t, tags, quoted(before), true)
	wantCarried(t, NewTags(home), quoted(after), true)
}

func TestWithoutItsKeyAProxyStillRedactsAndGuards(t *testing.T) {
	t.Parallel()
	for content, advice := range map[string]string{
		"":                          "is damaged; delete it to get a new key",
		`{"version":1,"ke`:          "is damaged; delete it to get a new key",
		`{"version":2,"key":["a"]}`: "was written by a newer seatbelt; upgrade, or delete the file to get a new key",
	} {
		tags := NewTags(t.TempDir())
		before := placeholderFor(t, tags, githubKey)
		if err := os.WriteFile(tags.path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		other := NewTags(filepath.Dir(tags.path))
		if carried, err := other.Carried(parse(t, quoted(before))); !carried || err == nil || err.Error() != tags.path+" "+advice {
			t.Errorf("%q: carried is %v (%v)", content, carried, err)
		}
		wantCarried(t, other, quoted(placeholderFor(t, tags, githubKey)), true)
		wantCarried(t, other, `"[REDACTED:api_key]"`, false)
		if kept := must(os.ReadFile(tags.path)); string(kept) != content {
			t.Errorf("%q was overwritten", content)
		}
	}

	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	homeless := placeholderFor(t, NewTags(filepath.Join(file, "home")), githubKey)
	wantCarried(t, NewTags(t.TempDir()), quoted(homeless), true)
	if homeless == placeholderFor(t, NewTags(filepath.Join(file, "home")), githubKey) {
		t.Error("without a key, anyone can compute a secret's tag")
	}
}
