file(STRINGS install_manifest.txt installed ENCODING UTF-8)
foreach(path IN LISTS installed)
    file(REMOVE "$ENV{DESTDIR}${path}")
    # A folder left holding only bytecode would still import, as an empty package.
    if(path MATCHES "^(.*/paralimr(_cli|_training)?)/__init__\\.py$")
        file(REMOVE_RECURSE "$ENV{DESTDIR}${CMAKE_MATCH_1}")
    endif()
endforeach()
