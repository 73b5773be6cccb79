package main

// The kubelet's exec endpoint. Every command succeeds at once and prints nothing.

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"slices"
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
	if key := request.Header.Get("Sec-WebSocket-Key"); key != "" {
		succeedOverWebSocket(key, connection)
	} else {
		succeedOverSPDY(buffered, connection)
	}
	if len(command) == 3 && command[1] == "backup" {
		w.completeBackup(namespace, command[2])
	}
}

const switching = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n"

func succeedOverWebSocket(key string, out io.Writer) {
	const binaryFrame, closeFrame, statusChannel = 0x82, 0x88, "\x03"
	accept := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")) // RFC 6455.
	io.WriteString(out, switching+"Upgrade: websocket\r\nSec-WebSocket-Protocol: v4.channel.k8s.io\r\n"+
		"Sec-WebSocket-Accept: "+base64.StdEncoding.EncodeToString(accept[:])+"\r\n\r\n")
	status := statusChannel + `{"status":"Success"}`
	out.Write(slices.Concat([]byte{binaryFrame, byte(len(status))}, []byte(status), []byte{closeFrame, 0}))
}

// succeedOverSPDY ends each stream as it is opened. A client takes an error stream that ends empty for success.
func succeedOverSPDY(in io.Reader, out io.Writer) {
	io.WriteString(out, switching+"Upgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: v4.channel.k8s.io\r\n\r\n")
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
