package install

import (
	"os"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
)

// Servers is [clients.ReadServers] for a config that may have been installed
// into: it returns the servers behind seatbelt too, under their labels.
func Servers(env schema.Env, path string) (servers []schema.Server, skipped []string, err error) {
	if _, err := os.Stat(path); err != nil {
		return nil, nil, err
	}
	plan, err := Uninstall(env, clients.FileAt(env, path), true)
	if err != nil {
		return nil, nil, err
	}
	if servers, skipped, err = plan.File.Servers(env, plan.new.text); err != nil {
		return nil, nil, err
	}
	labels := map[string]string{}
	for _, e := range plan.old.entries() {
		if w := e.Wrapper(); generated(w) {
			skipped = append(skipped, e.Name+": its server is in "+w.Flag("--policy").Value+"; check that policy with --connect")
		} else if w != nil && !w.Gateway {
			labels[e.Name] = w.Flag("--server-label").Value
		}
	}
	for i, server := range servers {
		if label, wrapped := labels[server.Name]; wrapped {
			servers[i].Name = label
		}
	}
	return servers, skipped, nil
}
