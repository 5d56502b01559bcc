// Package atomicfile replaces the product's own stored files.
package atomicfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Write replaces a file whole or not at all. The file, and any folder that it needs, is for the current user only.
func Write(path string, data []byte) error {
	return write(path, bytes.NewReader(data), (*os.File).Sync)
}

// WriteCache is [Write] for a file that can be made again. It does not wait for the disk, so a power cut may lose it.
func WriteCache(path string, data []byte) error {
	return Copy(path, bytes.NewReader(data))
}

// Copy is [WriteCache] for content that is too large for memory.
func Copy(path string, content io.Reader) error {
	return write(path, content, func(*os.File) error { return nil })
}

func write(path string, content io.Reader, sync func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = io.Copy(temp, content)
	if err = errors.Join(err, sync(temp), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
