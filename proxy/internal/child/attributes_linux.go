package child

import "syscall"

// Pdeathsig ends the server even if seatbelt is killed with no chance to.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
