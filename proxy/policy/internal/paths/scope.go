package paths

import (
	"path/filepath"
	"strings"
)

// Scopes returns where p could lie: for each reading the project, or outside
// it the folder that p is or is in. It returns nothing for what does not look
// like a path, such as a word that names no file.
func (v *View) Scopes(p *Path) (folders []string) {
	text := strings.TrimLeft(filepath.ToSlash(p.text), " \t\r\n\"'")
	marked := isAbs(text) || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, "./") ||
		strings.Contains(text, "../") || strings.EqualFold(schemeOf(text), "file")
	for _, r := range p.readings {
		exists := r.tail == "" && !p.blank
		// "src/new" is a path where src exists, and "a/b.txt" anywhere; "text/plain" is none.
		inFolder := strings.Contains(text, "/") && (!strings.Contains(r.tail, "/") || filepath.Ext(text) != "" && !strings.Contains(text, " "))
		if r.faint || !marked && !exists && !inFolder {
			continue
		}
		folder := r.String()
		if _, inside := v.below(r.spot, v.place.Project); inside {
			folder = v.place.Project
		} else if r.tail != "" || !r.at.dir {
			folder = filepath.Dir(folder)
		}
		folders = append(folders, strings.Clone(filepath.FromSlash(folder)))
	}
	return folders
}
