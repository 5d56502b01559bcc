module example.com/truncate

go 1.22
