add_executable(html_bench html_bench.c ../../unit/synthetic.c)
target_include_directories(html_bench PRIVATE ../../unit)
target_compile_definitions(html_bench PRIVATE BROWSER="${PROJECT_SOURCE_DIR}/testing/integration/html/browser.js")
target_link_libraries(html_bench PRIVATE sp_bench sp_html)
