# tests/run puts node, Chromium and Firefox on PATH, and installs web/node_modules.
# The longest test has a COST, so that it starts first and does not end the run alone.
add_test(NAME browser.page
    COMMAND node --test-reporter=spec ${CMAKE_CURRENT_SOURCE_DIR}/page.test.mjs)
set_tests_properties(browser.page PROPERTIES LABELS browser TIMEOUT 900 COST 100
    ENVIRONMENT "CLRPROBE_BUILD=${PROJECT_BINARY_DIR};CLRPROBE_DOTNET=${DOTNET_10}")
