package proc

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"syscall"
)

// A request asks a keeper to run a program. On the socket it is three numbers (its size, the number
// of arguments, and one bit for each descriptor that comes with it) and then NUL-terminated strings.
type request struct {
	path, dir string
	args, env []string
	files     []int // the program's descriptors 0, 1, 2 and perhaps 3
}

const (
	noFile        = -1
	maxFiles      = 4
	requestHeader = 12
	replySize     = 12
)

var order = binary.NativeEndian

// encode returns the request's bytes, in the buffer's memory, and the control message that carries its descriptors.
func (r request) encode(buffer []byte) (data, rights []byte) {
	data = append(buffer[:0], make([]byte, requestHeader)...)
	for _, texts := range [][]string{{r.path, r.dir}, r.args, r.env} {
		for _, text := range texts {
			data = append(append(data, text...), 0)
		}
	}
	var present uint32
	var fds []int
	for i, fd := range r.files {
		if fd != noFile {
			present |= 1 << i
			fds = append(fds, fd)
		}
	}
	order.PutUint32(data, uint32(len(data)))
	order.PutUint32(data[4:], uint32(len(r.args)))
	order.PutUint32(data[8:], present)
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	return data, rights
}

func receiveRequest(socket int, buffer []byte) (request, error) {
	control := make([]byte, syscall.CmsgSpace(4*maxFiles))
	n, controlSize, _, _, err := syscall.Recvmsg(socket, buffer, control, syscall.MSG_CMSG_CLOEXEC)
	if errors.Is(err, syscall.EINTR) {
		return receiveRequest(socket, buffer)
	}
	if err != nil || n < requestHeader {
		return request{}, io.ErrUnexpectedEOF
	}
	size := int(order.Uint32(buffer))
	argCount := order.Uint32(buffer[4:])
	present := order.Uint32(buffer[8:])
	if size > len(buffer) {
		buffer = append(buffer[:n:n], make([]byte, size-n)...)
	}
	for n < size {
		more, err := syscall.Read(socket, buffer[n:size])
		if more <= 0 && err != syscall.EINTR {
			return request{}, io.ErrUnexpectedEOF
		}
		n += max(more, 0)
	}
	texts := strings.Split(string(buffer[requestHeader:size-1]), "\x00")
	files, err := receivedFiles(control[:controlSize], present)
	return request{
		path:  texts[0],
		dir:   texts[1],
		args:  texts[2 : 2+argCount],
		env:   texts[2+argCount:],
		files: files,
	}, err
}

func receivedFiles(control []byte, present uint32) ([]int, error) {
	var fds []int
	messages, err := syscall.ParseSocketControlMessage(control)
	if len(messages) > 0 {
		fds, err = syscall.ParseUnixRights(&messages[0])
	}
	var files []int
	for i := 0; i < 3 || present>>i != 0; i++ {
		switch {
		case present>>i&1 == 0:
			files = append(files, noFile)
		case len(fds) == 0:
			return nil, syscall.EMFILE
		default:
			files = append(files, fds[0])
			fds = fds[1:]
		}
	}
	return files, err
}

// A reply tells how a command ended. If it left processes running, a second reply follows when they are gone.
type reply struct {
	status      int
	errno       syscall.Errno
	leftRunning bool
}

// send ignores failure: the keeper learns that its owner is gone when it next reads.
func (r reply) send(pipe int) {
	var data [replySize]byte
	order.PutUint32(data[:], uint32(r.status))
	order.PutUint32(data[4:], uint32(r.errno))
	if r.leftRunning {
		data[8] = 1
	}
	_, _ = syscall.Write(pipe, data[:])
}

func receiveReply(pipe io.Reader) (reply, error) {
	var data [replySize]byte
	_, err := io.ReadFull(pipe, data[:])
	return reply{
		status:      int(int32(order.Uint32(data[:]))),
		errno:       syscall.Errno(order.Uint32(data[4:])),
		leftRunning: data[8] != 0,
	}, err
}
