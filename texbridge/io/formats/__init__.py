"""One module for each picture format. `signatures` picks the module for a file.

Each module has these functions, or takes them from `pillow` or `plain`:

    decode(file) -> Picture                   the first picture, as it is stored
    decode_unloaded(image) -> Picture | None  an unloaded Pillow image, if Pillow would lose bits
    has_more_frames(file) -> bool
    read_metadata(file) -> Metadata
    encode(picture, metadata) -> bytes        if `picture_encoding.WRITABLE` lists the format

A module may also have:

    size(file) -> (width, height)             upright, where that needs no decoding
    decode_indices(file) -> Picture | None    a palette's indices, if the file has a palette
"""
