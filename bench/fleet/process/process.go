// Package process starts programs and measures them from outside, through the kernel.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

// Process is a running program whose output goes to a file.
type Process struct {
	command *exec.Cmd
	log     string
	pid     int // The program's, which is not the command's if it is wrapped.
	exited  chan struct{}
}

// Start runs a program, under a wrapper's command line if there is one. It calls died when the command ends.
func Start(wrapper string, arguments, environment []string, log string, died func(error)) (*Process, error) {
	output, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command := exec.Command(arguments[0], arguments[1:]...)
	if wrapper != "" {
		command = exec.Command("sh", append([]string{"-c", "exec " + wrapper + ` "$@"`, "sh"}, arguments...)...)
	}
	command.Env = append(os.Environ(), environment...)
	command.Stdout, command.Stderr = output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, log: log, pid: command.Process.Pid, exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // ProcessState says more.
		died(p.ending(arguments[0]))
		close(p.exited)
	}()
	if wrapper != "" {
		if err := p.findWrapped(arguments[0]); err != nil {
			p.Kill()
			return nil, err
		}
	}
	return p, nil
}

func (p *Process) ending(name string) error {
	text, _ := os.ReadFile(p.log)
	return fmt.Errorf("%s ended with %v. Its last output:\n%s", filepath.Base(name), p.command.ProcessState, text[max(0, len(text)-2000):])
}

func (p *Process) findWrapped(program string) error {
	wanted, err := os.Stat(program)
	if err != nil {
		return err
	}
	for range 3000 {
		if pid := descendant(p.pid, wanted); pid != 0 {
			p.pid = pid
			return nil
		}
		select {
		case <-p.exited:
			return p.ending("the wrapper")
		case <-time.After(10 * time.Millisecond):
		}
	}
	return fmt.Errorf("the wrapper did not start %s as a process of its own", program)
}

// descendant returns the process at or under pid that runs a program, or 0.
func descendant(pid int, program os.FileInfo) int {
	if running, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid)); err == nil && os.SameFile(running, program) {
		return pid
	}
	others, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range others {
		other, _ := strconv.Atoi(filepath.Base(path))
		if parent, _ := status(other, "PPid"); int(parent) == pid {
			if found := descendant(other, program); found != 0 {
				return found
			}
		}
	}
	return 0
}

func status(pid int, field string) (number int64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err == nil {
		_, value, _ := strings.Cut(string(text), "\n"+field+":")
		_, err = fmt.Sscan(value, &number)
	}
	return number, err
}

// CPU is a process's user and system time so far, over all its threads. A pid of 0 means this process.
func CPU(pid int) (time.Duration, error) {
	clock := ^pid<<3 | 2 // What clock_getcpuclockid(3) returns.
	var now syscall.Timespec
	if _, _, errno := syscall.Syscall(syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&now)), 0); errno != 0 {
		return 0, fmt.Errorf("reading the CPU time of process %d: %w", pid, errno)
	}
	return time.Duration(now.Nano()), nil
}

// Memory returns the resident set and its peak, in bytes.
func (p *Process) Memory() (now, peak int64, err error) {
	now, nowErr := status(p.pid, "VmRSS")
	peak, peakErr := status(p.pid, "VmHWM")
	return now << 10, peak << 10, errors.Join(nowErr, peakErr)
}

// Rest waits until the program has all but stopped working and returns its CPU time.
// The interval is over a second, so that it takes in work that was put off, such as a sync or a collection.
func (p *Process) Rest(ctx context.Context) (time.Duration, error) {
	const interval, idle = 1200 * time.Millisecond, 30 * time.Millisecond
	last, err := CPU(p.pid)
	for tries := 0; err == nil && tries < 100; tries++ {
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-time.After(interval):
		}
		before := last
		if last, err = CPU(p.pid); err == nil && last-before < idle {
			return last, nil
		}
	}
	return 0, errors.Join(err, errors.New("the contestant did not come to rest"))
}

// Stop sends SIGTERM and fails unless the command ends well.
func (p *Process) Stop() error {
	select {
	case <-p.exited:
		return p.ending("before SIGTERM, the command")
	default:
	}
	if err := syscall.Kill(p.pid, syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.exited:
	case <-time.After(2 * time.Minute):
		p.Kill()
	}
	if !p.command.ProcessState.Success() {
		return p.ending("after SIGTERM, the command")
	}
	return nil
}

// Kill ends the command and its children, if it still runs.
func (p *Process) Kill() {
	select {
	case <-p.exited:
	default:
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) // It may have just ended.
		<-p.exited
	}
}
