package paths

import (
	"path/filepath"
	"slices"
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
		exists := r.tail == "" && text != ""
		inFolder := strings.Contains(text, "/") && !strings.Contains(r.tail, "/")
		if r.faint || !marked && !exists && !inFolder {
			continue
		}
		folder := r.String()
		if v.place.Project != "" && slices.Contains(slices.Collect(v.upwards(r.spot)), v.key(v.locate(v.place.Project))) {
			folder = v.place.Project
		} else if r.tail != "" || !r.at.dir {
			folder = filepath.Dir(folder)
		}
		folders = append(folders, strings.Clone(filepath.FromSlash(folder)))
	}
	return folders
}
