package bus

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/crossfit-bench/crossfit/contracts"
)

// ImportObjects begins the names of imported files, each of which is stored once and read once.
const ImportObjects = "imports/"

// spool is the folder in which an embedded server's process keeps imported files. No other process can reach
// that server, and the way through it takes a tenth of an import's time. Beside any other server there is none.
type spool struct {
	folder string
	// begun has the time at which this process began each file, by path. A file system's own times may be coarse, or another machine's.
	begun sync.Map
}

func spoolBeside(conn *nats.Conn) *spool {
	if embedded, ok := conn.Opts.InProcessServer.(*broker); ok {
		return &spool{folder: filepath.Join(embedded.dir, "spool")}
	}
	return &spool{}
}

// path is where the object would be, if it is one that the spool takes.
func (s *spool) path(name string) (path string, takes bool) {
	file, imported := strings.CutPrefix(name, ImportObjects)
	return filepath.Join(s.folder, file), s.folder != "" && imported && filepath.IsLocal(file)
}

func (s *spool) put(path string, source *objectSource) error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	s.begun.Store(path, time.Now())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	source.catchUp = func() error { return spoolError(file.Sync()) }
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, source, make([]byte, chunkBytes)) // the file by itself would ignore the buffer
	if err = errors.Join(err, file.Sync(), file.Close(), syncFolder(s.folder), syncFolder(filepath.Dir(s.folder))); err != nil {
		_ = s.remove(path) // or else RemoveAbandoned does
	}
	return err
}

func (s *spool) remove(path string) error {
	s.begun.Delete(path)
	return os.Remove(path)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// list gives no time to the files of earlier processes, so that they are older than any.
func (s *spool) list() (objects []jetstream.ObjectInfo, err error) {
	entries, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		object := jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: ImportObjects + entry.Name()}}
		if begun, ours := s.begun.Load(filepath.Join(s.folder, entry.Name())); ours {
			object.ModTime = begun.(time.Time)
		}
		objects = append(objects, object)
	}
	return objects, spoolError(err)
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return contracts.Errorf(contracts.Unavailable, "the data folder: %v", err)
}
