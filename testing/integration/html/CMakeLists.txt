add_executable(html_sample html_sample.c ../../unit/synthetic.c)
target_include_directories(html_sample PRIVATE ../../unit)
target_link_libraries(html_sample PRIVATE sp_html)
