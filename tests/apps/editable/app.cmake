add_app(editable DEBUG)
add_app(editable_optimized FROM editable)
