project('sample', 'c')
test('sample', executable('sample', 'c/sample.c'))
