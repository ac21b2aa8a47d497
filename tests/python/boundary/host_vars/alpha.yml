from_file: filed
