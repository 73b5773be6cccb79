package main

// The kubelet's exec endpoint. Every command succeeds at once and prints nothing.

import (
	"bytes"
	"compress/zlib"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"net/http"
)

func (w *world) serveExec(pairFile string) (port int) {
	pair, err := tls.LoadX509KeyPair(pairFile, pairFile)
	check(err)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}})
	check(err)
	routes := http.NewServeMux()
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", w.exec)
	go func() { check(http.Serve(listener, routes)) }()
	return listener.Addr().(*net.TCPAddr).Port
}

func (w *world) exec(reply http.ResponseWriter, request *http.Request) {
	namespace, command := request.PathValue("namespace"), request.URL.Query()["command"]
	report("exec", namespace+"/"+request.PathValue("pod"), object{"command": command})
	connection, buffered, err := http.NewResponseController(reply).Hijack()
	check(err)
	defer connection.Close()
	io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"+
		"X-Stream-Protocol-Version: v4.channel.k8s.io\r\n\r\n")
	closeEveryStream(buffered, connection)
	if len(command) == 3 && command[1] == "backup" {
		status := object{"phase": "completed", "backupId": "20260101T000000", "stoppedAt": now()}
		w.api.patchStatus(backups.path(namespace, command[2]), status)
	}
}

// closeEveryStream speaks just enough SPDY. A client takes an error stream that ends empty for success.
func closeEveryStream(in io.Reader, out io.Writer) {
	const synStream, synReply, finished = 0x80030001, 0x80030002, 1 << 24
	var headers bytes.Buffer
	compressor := zlib.NewWriter(&headers)
	for {
		var frame struct{ Kind, FlagsAndLength uint32 }
		if binary.Read(in, binary.BigEndian, &frame) != nil {
			return
		}
		body := make([]byte, frame.FlagsAndLength&(finished-1))
		if _, err := io.ReadFull(in, body); err != nil {
			return
		}
		if frame.Kind != synStream {
			continue
		}
		stream := binary.BigEndian.Uint32(body)
		compressor.Write(make([]byte, 4)) // A count of no headers.
		compressor.Flush()
		binary.Write(out, binary.BigEndian, []uint32{synReply, uint32(4 + headers.Len()), stream})
		headers.WriteTo(out)
		binary.Write(out, binary.BigEndian, []uint32{stream, finished})
	}
}
