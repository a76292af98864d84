package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// pages returns the text of the manual, by path from this folder.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../examples/*.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			all[filepath.ToSlash(path)] = string(text)
		}
	}
	return all
}

// blocks returns a page's fenced blocks of one language.
func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestDocsPoliciesPassCheck(t *testing.T) {
	t.Parallel()
	for path, page := range pages(t) {
		for _, policy := range blocks(page, "yaml") {
			t.Run(filepath.Base(path), func(t *testing.T) {
				w := newWorld(t)
				for _, variable := range regexp.MustCompile(`\$\{([A-Z_]+)\}`).FindAllStringSubmatch(policy, -1) {
					w.vars = append([]string{variable[1] + "=value"}, w.vars...)
				}
				if strings.HasPrefix(policy, "  - ") { // rules to add to a policy
					policy = "version: 1\nrules:\n" + policy
				}
				w.run(0, "check", "-p", w.write("policy.yaml", policy))
			})
		}
	}
}

// A page's first policy is its policy.yaml, and "..." stands for any text on a line.
func TestDocsTranscriptsAreReal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("they are written for sh")
	}
	t.Parallel()
	all := pages(t)
	for _, page := range []string{all["../../README.md"], all["../../docs/evaluators.md"]} {
		w := newWorld(t)
		w.write("project/policy.yaml", blocks(page, "yaml")[0])
		if len(blocks(page, "console")) == 0 {
			t.Error("a page has no transcript")
		}
		for _, transcript := range blocks(page, "console") {
			command, want, _ := strings.Cut(strings.TrimPrefix(transcript, "$ "), "\n")
			got, err := w.command("sh", "-c", command).Output()
			if pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*"); !regexp.MustCompile("^" + pattern + "$").Match(got) {
				t.Errorf("%s printed (%v):\n%s", command, err, got)
			}
		}
	}
}

func TestDocsNameRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	w, all := newWorld(t), pages(t)
	listed, _ := w.run(0, "complete", "--", "")
	help := map[string]string{}
	for command := range strings.FieldsSeq(listed) {
		help[command], _ = w.run(0, command, "--help")
		wantText(t, all["../../docs/commands.md"], "`"+command+"`")
	}
	use := regexp.MustCompile("(?m)(?:^|`|\\$ |\\| )seatbelt ([a-z][a-z-]*)( [^`|#\n]*)?(?:`|$| *#)")
	for path, page := range all {
		code := strings.Join(slices.Concat(blocks(page, "sh"), regexp.MustCompile("`seatbelt [^`\n]*`").FindAllString(page, -1)), "\n")
		for _, match := range use.FindAllStringSubmatch(code, -1) {
			own, _, _ := strings.Cut(match[2], " -- ")
			for _, flag := range append(regexp.MustCompile(` --[a-z-]+`).FindAllString(own, -1), "Usage") {
				if !strings.Contains(help[match[1]], strings.TrimSpace(flag)) {
					t.Errorf("%s: there is no %s", path, match[0])
				}
			}
		}
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	all := pages(t)
	for path, page := range all {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), link[1]))
			}
			found := link[2] == ""
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(all[target], -1) {
				anchor := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
				found = found || strings.ReplaceAll(anchor, " ", "-") == link[2]
			}
			if _, err := os.Stat(target); err != nil || !found {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}
