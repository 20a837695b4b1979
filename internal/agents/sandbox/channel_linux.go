package sandbox

import (
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// channel joins a Box to its keeper. Each message is one byte, and up to three open files. The keeper sends a listener for
// each server and then a bare message. From then on it is sent a program's standard streams, and answers with the exit status.
type channel struct{ *net.UnixConn }

// channelOf takes the file over.
func channelOf(file *os.File) (channel, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return channel{}, err
	}
	return channel{conn.(*net.UnixConn)}, nil
}

func (c channel) send(value byte, files ...*os.File) error {
	var rights []byte
	if len(files) > 0 {
		descriptors := make([]int, len(files))
		for i, file := range files {
			descriptors[i] = int(file.Fd())
		}
		rights = unix.UnixRights(descriptors...)
	}
	_, _, err := c.WriteMsgUnix([]byte{value}, rights, nil)
	return err
}

// receive fails unless the message has this many files.
func (c channel) receive(count int) (value byte, files []*os.File, err error) {
	body, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4*count))
	read, size, _, _, err := c.ReadMsgUnix(body, control)
	if err != nil {
		return 0, nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:size]); len(messages) > 0 {
		descriptors, _ := unix.ParseUnixRights(&messages[0])
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "received"))
		}
	}
	if read == 0 || len(files) != count {
		closeAll(files)
		return 0, nil, io.ErrUnexpectedEOF
	}
	return body[0], files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
