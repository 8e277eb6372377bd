package bus

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/crossfit-bench/crossfit/contracts"
)

// ImportObjects begins the names of imported files, each of which is stored once and read once.
const ImportObjects = "imports/"

// spool is the folder in which an embedded server's process keeps imported files. No other process can reach
// that server, and the way through it takes a tenth of an import's time. Beside any other server there is none.
type spool string

func spoolBeside(conn *nats.Conn) spool {
	if embedded, ok := conn.Opts.InProcessServer.(*broker); ok {
		return spool(filepath.Join(embedded.dir, "spool"))
	}
	return ""
}

// path is where the object would be, if it is one that the spool takes.
func (s spool) path(name string) (path string, takes bool) {
	file, imported := strings.CutPrefix(name, ImportObjects)
	return filepath.Join(string(s), file), s != "" && imported && filepath.IsLocal(file)
}

func (s spool) put(path string, source *objectSource) error {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	source.catchUp = func() error { return spoolError(file.Sync()) }
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, source, make([]byte, chunkBytes)) // the file by itself would ignore the buffer
	if err = errors.Join(err, file.Sync(), file.Close(), syncFolder(string(s)), syncFolder(filepath.Dir(string(s)))); err != nil {
		_ = os.Remove(path) // or else RemoveAbandoned does
	}
	return err
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (s spool) list() (objects []jetstream.ObjectInfo, err error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // or else it has just been deleted
			objects = append(objects, jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: ImportObjects + entry.Name()}, ModTime: info.ModTime()})
		}
	}
	return objects, spoolError(err)
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return contracts.Errorf(contracts.Unavailable, "the data folder: %v", err)
}
