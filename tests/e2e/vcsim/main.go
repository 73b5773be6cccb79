// Command vcsim serves govmomi's vCenter simulator on a free loopback port.
//
// It prints its address, and then one JSON line for each call. It reads the password file anew for each login.
// It builds against Debian's golang-github-vmware-govmomi-dev, with GO111MODULE=off GOPATH=/usr/share/gocode.
package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"

	"github.com/vmware/govmomi/simulator"
)

type envelope struct {
	Body struct {
		Call struct {
			XMLName  xml.Name
			Password string `xml:"password"`
		} `xml:",any"`
	}
}

type recorder struct {
	service      *simulator.Service
	user         string
	passwordFile string
	mutex        sync.Mutex
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	var parsed envelope
	if err != nil || xml.Unmarshal(body, &parsed) != nil {
		http.Error(w, "not a SOAP call", http.StatusBadRequest)
		return
	}
	request.Body = io.NopCloser(bytes.NewReader(body))

	r.mutex.Lock()
	defer r.mutex.Unlock()
	password, err := os.ReadFile(r.passwordFile)
	check(err)
	r.service.Listen.User = url.UserPassword(r.user, string(password))
	call := parsed.Body.Call
	check(json.NewEncoder(os.Stdout).Encode(map[string]string{
		"method": call.XMLName.Local, "password": call.Password, "cookie": request.Header.Get("Cookie"),
	}))
	r.service.ServeMux.ServeHTTP(w, request)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	var calls recorder
	certificate := flag.String("certificate", "", "PEM file")
	key := flag.String("key", "", "PEM file")
	flag.StringVar(&calls.user, "user", "", "the only user name that may log in")
	flag.StringVar(&calls.passwordFile, "password-file", "", "holds that user's password")
	flag.DurationVar(&simulator.SessionIdleTimeout, "idle", 0, "when an idle session ends")
	flag.Parse()

	model := simulator.VPX()
	model.Machine = 0
	check(model.Create())
	calls.service = model.Service
	calls.service.Listen = &url.URL{Host: "127.0.0.1:0"}
	calls.service.NewServer().Close() // Only this call sets up the routes.

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	fmt.Println(listener.Addr())
	check(http.ServeTLS(listener, &calls, *certificate, *key))
}
